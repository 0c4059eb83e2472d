package io.penstock.samples.webflux.engine;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.Stats;
import io.penstock.samples.webflux.common.Pace;
import io.penstock.samples.webflux.protocol.FlowProtocol;
import io.penstock.samples.webflux.protocol.FlowProtocol.Reading;
import io.penstock.spring.NodeCustomizer;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The producer of the page's experiment. */
@Component
final class FlowRoute implements NodeCustomizer {
  private static final byte[] MESSAGE = new byte[4096];
  private static final int READINGS_PER_SECOND = 5;

  /** Sends that may wait in the pending queue. With that many waiting, the source stands still. */
  private static final int CONCURRENT_SENDS = 256;

  @Override
  public void customize(Node.Builder node) {
    FlowProtocol.RUN.serve(node, (gateway, rate) -> gateway.failOnDraining(run(gateway, rate)));
  }

  private static Flux<Reading> run(Endpoint gateway, int rate) {
    long startNanos = System.nanoTime();
    AtomicLong sent = new AtomicLong();
    Mono<Void> send =
        gateway.send(FlowProtocol.MESSAGE_ID, MESSAGE).doOnSuccess(done -> sent.incrementAndGet());
    Mono<Reading> producer =
        Pace.perSecond(rate).flatMap(turn -> send, CONCURRENT_SENDS).then(Mono.empty());
    Flux<Reading> readings =
        Pace.perSecond(READINGS_PER_SECOND)
            .map(
                turn -> {
                  Stats stats = gateway.stats();
                  long millis = (System.nanoTime() - startNanos) / 1_000_000;
                  return new Reading(
                      millis, sent.get(), stats.pendingDepth(), stats.noResourceCount());
                });
    // If either fails, the other is cancelled.
    return Flux.merge(1, producer, readings);
  }
}
