package io.penstock.bench.work;

import reactor.core.publisher.Mono;

/** 64-byte messages, from an encoder to a decoder. */
final class Messages {
  private Messages() {}

  static class Receiver extends PenstockSide.Listening {
    Receiver(Site site) {
      super(site);
    }

    @Override
    void serve() {
      endpoint.receive(DATA, Message.reusingDecoder()).subscribe(this::take, this::fail);
    }

    private void take(Message message) {
      if (message.number == Content.END) {
        sendReceipt();
      } else {
        tally.next(message.number);
      }
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
    }
  }

  static class Sender extends PenstockSide.Connecting {
    Sender(Site site, String address) {
      super(site, address);
    }

    @Override
    public void run(Round round) {
      await(
          endpoint
              .send(DATA, Message.source(round), Message.ENCODER)
              .then(endpoint.send(DATA, Mono.just(new Message(Content.END)), Message.ENCODER))
              .then(receipt()));
    }

    @Override
    void verify(Round round) {}
  }
}
