package io.penstock.bench.work;

/** Arrays of the round's size, on one id. The receiver gets a new array for each message. */
final class ArrayMessages {
  private ArrayMessages() {}

  static final class Receiver extends PenstockSide.Listening {
    private final Arrivals arrivals = new Arrivals();

    Receiver(Site site) {
      super(site);
    }

    @Override
    void serve() {
      endpoint.receive(DATA).subscribe(this::take, this::fail);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      arrivals.reset(round);
    }

    private void take(byte[] message) {
      if (message.length == 0) {
        sendReceipt();
      } else {
        arrivals.next(message);
      }
    }

    @Override
    void verify(Round round) {
      arrivals.verify(round);
    }
  }

  static final class Sender extends PenstockSide.Connecting {
    private final Payloads payloads = new Payloads();

    Sender(Site site, String address) {
      super(site, address);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      payloads.prepare(round);
    }

    @Override
    public void run(Round round) {
      await(
          endpoint
              .send(DATA, Sources.cycle(payloads.arrays(), round.count()))
              .then(endpoint.send(DATA, new byte[0]))
              .then(receipt()));
    }

    @Override
    void verify(Round round) {}
  }
}
