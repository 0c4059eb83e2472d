package io.penstock.samples.webflux.gateway;

import io.penstock.Bytes;
import io.penstock.Endpoint;
import io.penstock.samples.webflux.common.Pace;
import io.penstock.samples.webflux.protocol.FlowProtocol;
import io.penstock.samples.webflux.protocol.FlowProtocol.Reading;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The consumer of one page's experiment. */
final class Flow {
  /** The messages that the engine tries to send each second. */
  private static final int OFFERED_RATE = 1000;

  private final String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
  private final AtomicLong consumed = new AtomicLong();
  private volatile int speed;

  /** What the page plots. */
  record Sample(String id, String transport, int offered, long consumed, Reading engine) {}

  Flow(int speed) {
    this.speed = speed;
  }

  String id() {
    return id;
  }

  void setSpeed(int messagesPerSecond) {
    speed = messagesPerSecond;
  }

  /** Runs until cancelled. The endpoint must be this flow's own, so that its counters are too. */
  Flux<Sample> run(Endpoint engine) {
    Mono<Sample> consumer =
        engine
            .receive(FlowProtocol.MESSAGE_ID, Bytes::size)
            .zipWith(Pace.perSecond(() -> speed), 1, (size, turn) -> consumed.incrementAndGet())
            .then(Mono.empty());
    Flux<Sample> samples =
        FlowProtocol.RUN
            .call(engine, OFFERED_RATE)
            .map(
                reading ->
                    new Sample(id, engine.transport(), OFFERED_RATE, consumed.get(), reading));
    // If either fails, the other is cancelled.
    return Flux.merge(1, consumer, samples);
  }
}
