package io.penstock.bench.work;

import io.penstock.Operation;
import io.penstock.Region;

/**
 * 1 MiB messages from one slice into another. The receiver checks each one's length, and its first
 * and last word, which it then clears; it checks the words between after the round.
 */
final class SliceMessages {
  private static final int LAST = Content.LARGE - Long.BYTES;

  private SliceMessages() {}

  static final class Receiver extends PenstockSide.Listening {
    private final Region into = node.allocate(Content.LARGE);
    private volatile long number;

    Receiver(Site site) {
      super(site);
    }

    @Override
    void serve() {
      endpoint.receiveInto(DATA, into).single().repeat().subscribe(this::take, this::fail);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      number = round.first();
    }

    private void take(long length) {
      if (length == 0) {
        sendReceipt();
        return;
      }
      tally.add(
          length == Content.LARGE
              && into.getLong(0) == number
              && into.getLong(LAST) == Content.word(number, LAST));
      into.putLong(0, 0);
      into.putLong(LAST, 0);
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
      Content.verify(into, round.first(), Long.BYTES, LAST);
    }
  }

  static final class Sender extends PenstockSide.Connecting {
    private final Region from = node.allocate(Content.LARGE);
    private final Operation[] send = {Operation.send(DATA, from)};

    Sender(Site site, String address) {
      super(site, address);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      Content.fill(from, round.first());
    }

    @Override
    public void run(Round round) {
      await(submit(send, round.count()).then(endpoint.send(DATA, new byte[0])).then(receipt()));
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
    }
  }
}
