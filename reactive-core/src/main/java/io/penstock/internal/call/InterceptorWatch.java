package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;

/**
 * Keeps the deadline of one outgoing call while an interceptor holds it up, on its way out or back.
 * In between its endpoint does, so a call whose interceptors never wait gets no timer. Thread-safe.
 */
final class InterceptorWatch {
  private final Scheduler scheduler;
  private final Deadline deadline;
  private final String route;
  private final Sinks.Empty<Void> late = Sinks.empty();
  private final Disposable.Swap timer = Disposables.swap();
  private volatile boolean reached;
  private volatile boolean atEndpoint;
  private volatile @Nullable PenstockException expiry;

  InterceptorWatch(Scheduler scheduler, Deadline deadline, String route) {
    this.scheduler = scheduler;
    this.deadline = deadline;
    this.route = route;
  }

  /** Returns the call as the last interceptor is to get it. */
  <T> Flux<T> atEndpoint(Flux<T> call) {
    return call.doFirst(
            () -> {
              reached = true;
              atEndpoint = true;
            })
        .doFinally(
            end -> {
              atEndpoint = false;
              arm();
            });
  }

  /** Returns the first interceptor's result, which is cancelled and fails at the deadline. */
  <T> Flux<T> around(Flux<T> result) {
    Flux<T> watched =
        Publishers.failWhen(result, late.asMono(), () -> requireNonNull(expiry))
            .doOnCancel(timer::dispose)
            .doOnTerminate(timer::dispose);
    return Publishers.flux(
        subscriber -> {
          watched.subscribe(subscriber);
          arm();
        });
  }

  private synchronized void arm() {
    if (!atEndpoint && !timer.isDisposed()) {
      try {
        timer.update(
            scheduler.schedule(
                this::expire, Math.max(0, deadline.leftNanos()), TimeUnit.NANOSECONDS));
      } catch (RejectedExecutionException nodeClosed) {
        timer.dispose();
      }
    }
  }

  /** A call that reaches its endpoint after this is refused there. */
  private void expire() {
    if (!atEndpoint && expiry == null) {
      expiry = reached ? Deadline.error(route) : Errors.neverStarted(Deadline.error(route));
      late.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
    }
  }
}
