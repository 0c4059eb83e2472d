package io.penstock.internal.reactor;

import java.util.function.Consumer;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Publishers that do nothing but hand each subscriber to a function. */
public final class Publishers {
  private Publishers() {}

  public static <T> Flux<T> flux(Consumer<CoreSubscriber<? super T>> onSubscribe) {
    return new Flux<>() {
      @Override
      public void subscribe(CoreSubscriber<? super T> subscriber) {
        onSubscribe.accept(subscriber);
      }
    };
  }

  public static <T> Mono<T> mono(Consumer<CoreSubscriber<? super T>> onSubscribe) {
    return new Mono<>() {
      @Override
      public void subscribe(CoreSubscriber<? super T> subscriber) {
        onSubscribe.accept(subscriber);
      }
    };
  }
}
