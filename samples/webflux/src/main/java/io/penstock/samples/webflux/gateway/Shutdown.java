package io.penstock.samples.webflux.gateway;

import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/**
 * Ends endless responses when the gateway stops, so that its graceful shutdown need not time out.
 */
@Component
final class Shutdown implements ApplicationListener<ContextClosedEvent> {
  private final Sinks.Empty<Void> begun = Sinks.empty();

  /** Returns the same stream, which now completes when shutdown begins. */
  <T> Flux<T> ends(Flux<T> endless) {
    return endless.takeUntilOther(begun.asMono());
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    begun.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
  }
}
