package io.penstock.samples.webflux.common;

import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Ends endless streams when the application stops, so that a graceful close need not time out. */
public final class Shutdown implements ApplicationListener<ContextClosedEvent> {
  private final Sinks.Empty<Void> begun = Sinks.empty();

  Shutdown() {}

  /** Returns the same stream, which now completes when shutdown begins. */
  public <T> Flux<T> ends(Flux<T> endless) {
    return endless.takeUntilOther(begun.asMono());
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    begun.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
  }
}
