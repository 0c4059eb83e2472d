package io.penstock.call;

import java.util.function.Function;
import org.reactivestreams.Publisher;

/**
 * Runs around each call, to guard, time or trace it. Message ids and regions pass no interceptor.
 * Like a handler, it must not block.
 */
public interface Interceptor {
  /**
   * Returns the call's result: that of {@code next}, with any operators, or an error that refuses
   * the call.
   *
   * @param call the call, with the metadata that the interceptor before has passed on
   * @param next gives the result of the later interceptors and the call itself, for the metadata
   *     that they are to see. It may be subscribed once at most.
   */
  <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next);
}
