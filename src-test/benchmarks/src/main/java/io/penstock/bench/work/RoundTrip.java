package io.penstock.bench.work;

import io.penstock.Decoder;
import java.util.Map;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One 64-byte message in flight: each side's {@code receive} is the source of its {@code send}. */
final class RoundTrip {
  private RoundTrip() {}

  static final class Echo extends PenstockSide.Listening {
    Echo(Site site) {
      super(site);
    }

    @Override
    void serve() {
      Flux<Message> pings =
          endpoint
              .receive(DATA, Message.reusingDecoder())
              .doOnNext(ping -> tally.next(ping.number));
      endpoint
          .send(DATA, pings, Message.ENCODER)
          .subscribeOn(endpoint.scheduler())
          .subscribe(null, this::fail);
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
    }
  }

  static final class Caller extends PenstockSide.Connecting {
    private final Latencies latencies = new Latencies();
    private final Decoder<Message> decoder = Message.reusingDecoder();
    private long sentAt;

    Caller(Site site, String address) {
      super(site, address);
    }

    @Override
    public void prepare(Round round) {
      super.prepare(round);
      latencies.reset();
    }

    @Override
    public void run(Round round) {
      Mono<Message> first = Mono.fromSupplier(() -> ping(new Message(0)));
      Flux<Message> rest = endpoint.receive(DATA, decoder).takeWhile(pong -> turn(pong, round));
      await(endpoint.send(DATA, Flux.concat(first, rest), Message.ENCODER));
    }

    /** Records a reply, makes it the next ping, and returns whether one is due. */
    private boolean turn(Message pong, Round round) {
      latencies.record(System.nanoTime() - sentAt);
      tally.next(pong.number);
      ping(pong);
      return tally.count() < round.count();
    }

    private Message ping(Message message) {
      message.number = tally.due();
      sentAt = System.nanoTime();
      return message;
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      Map<Metric, Double> metrics = super.check(round);
      metrics.putAll(latencies.percentiles());
      return metrics;
    }

    @Override
    void verify(Round round) {
      tally.verify(round);
    }
  }
}
