package io.penstock.bench.work;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * 64-byte messages as arrays. An array must not change while it is sent, so the sender goes round
 * 256 different ones; the receiver gets a new array for each message.
 */
final class ArrayMessages {
  private static final int DISTINCT = 256;
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private ArrayMessages() {}

  static final class Receiver extends PenstockSide.Listening {
    Receiver(Site site) {
      super(site);
    }

    @Override
    void serve() {
      endpoint.receive(DATA).subscribe(this::take, this::fail);
    }

    private void take(byte[] message) {
      if (message.length == 0) {
        sendReceipt();
      } else {
        long number = tally.due() - (tally.count() & -DISTINCT);
        tally.add(message.length == Content.SMALL && holds(message, number));
      }
    }

    private static boolean holds(byte[] message, long number) {
      long difference = 0;
      for (int at = 0; at < Content.SMALL; at += Long.BYTES) {
        difference |= (long) WORD.get(message, at) ^ Content.word(number, at);
      }
      return difference == 0;
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
    }
  }

  static final class Sender extends PenstockSide.Connecting {
    private final byte[][] messages = new byte[DISTINCT][Content.SMALL];

    Sender(Site site, String address) {
      super(site, address);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      for (int i = 0; i < DISTINCT; i++) {
        for (int at = 0; at < Content.SMALL; at += Long.BYTES) {
          WORD.set(messages[i], at, Content.word(round.first() + i, at));
        }
      }
    }

    @Override
    public void run(Round round) {
      await(
          endpoint
              .send(DATA, Sources.cycle(messages, round.count()))
              .then(endpoint.send(DATA, new byte[0]))
              .then(receipt()));
    }

    @Override
    void verify(Round round) {}
  }
}
