package io.penstock.samples.webflux.engine;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.samples.webflux.common.Pace;
import io.penstock.samples.webflux.protocol.Tick;
import io.penstock.spring.NodeCustomizer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;

/** Gives each caller its own source of ticks, which makes one only when that caller wants it. */
@Component
final class TickRoute implements NodeCustomizer {

  private final AtomicInteger sources = new AtomicInteger();
  private final LongAdder produced = new LongAdder();

  @Override
  public void customize(Node.Builder node) {
    node.onStream(
        Tick.ROUTE, Tick.RATE_DECODER, Tick.ENCODER, (gateway, rate) -> ticks(gateway, rate));
  }

  private Flux<Tick> ticks(Endpoint gateway, int rate) {
    return Pace.perSecond(rate)
        .map(sequence -> new Tick(sequence, System.currentTimeMillis()))
        .doOnNext(tick -> produced.increment())
        .transform(gateway::failOnDraining)
        .doFirst(sources::incrementAndGet)
        .doFinally(signal -> sources.decrementAndGet());
  }

  int sources() {
    return sources.get();
  }

  long produced() {
    return produced.sum();
  }
}
