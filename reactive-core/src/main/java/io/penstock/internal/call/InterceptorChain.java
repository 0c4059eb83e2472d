package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import io.penstock.call.Interceptor;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * One call's way through the interceptors.
 *
 * @param <T> what the call emits
 */
final class InterceptorChain<T> {
  private final List<Interceptor> interceptors;
  private final Function<DefaultCall, Publisher<T>> target;
  private final AtomicBoolean reached = new AtomicBoolean();

  InterceptorChain(List<Interceptor> interceptors, Function<DefaultCall, Publisher<T>> target) {
    this.interceptors = interceptors;
    this.target = target;
  }

  /**
   * Returns the result, for one subscriber. A request's is a {@code Mono}, whose value waits for
   * its completion, so that an interceptor has seen the end before the caller sees the reply.
   */
  Publisher<T> run(DefaultCall call) {
    Flux<T> result = Flux.from(step(0, call));
    return call.type() == Call.Type.REQUEST ? result.singleOrEmpty() : result;
  }

  /** Returns whether the call has passed all interceptors. */
  boolean hasReachedTarget() {
    return reached.get();
  }

  /**
   * Each step is deferred, so it runs under the context that the one before has written, and what
   * it throws is a signal to that one.
   */
  private Publisher<T> step(int index, DefaultCall call) {
    return Flux.defer(
        () ->
            index < interceptors.size()
                ? requireNonNull(
                    interceptors
                        .get(index)
                        .<T>intercept(call, metadata -> step(index + 1, call.with(metadata))),
                    "an interceptor returned null")
                : reach(call));
  }

  private Publisher<T> reach(DefaultCall call) {
    if (reached.getAndSet(true)) {
      throw new PenstockException(
          Reason.ILLEGAL_STATE,
          "an interceptor subscribed to next twice, which would run the call twice; retry around the whole call instead");
    }
    return target.apply(call);
  }
}
