package io.penstock.internal.reactor;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Fuseable;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Publishers that do nothing but hand each subscriber to a function. They pass Reactor's assembly
 * hooks, as its own do.
 */
public final class Publishers {
  private Publishers() {}

  public static <T> Flux<T> flux(Consumer<CoreSubscriber<? super T>> onSubscribe) {
    return new PenstockFlux<>(onSubscribe).assembled();
  }

  public static <T> Mono<T> mono(Consumer<CoreSubscriber<? super T>> onSubscribe) {
    return new PenstockMono<>(onSubscribe).assembled();
  }

  /**
   * Returns a source that sees its subscriber's thread-locals whenever it is called, if Reactor's
   * automatic context propagation is on.
   */
  public static <T> Publisher<T> withThreadLocals(Publisher<T> source) {
    // This operator restores them around subscribe, request and cancel, on whichever thread those
    // come.
    return Hooks.isAutomaticContextPropagationEnabled()
        ? Flux.from(source).contextWrite(context -> context)
        : source;
  }

  /**
   * Returns the value of a source such as {@code Mono.just}, which needs no subscriber; else null.
   */
  @SuppressWarnings("unchecked") // The callable is the publisher of T itself.
  public static <T> @Nullable T knownValue(Publisher<? extends T> source) {
    try {
      return source instanceof Fuseable.ScalarCallable<?> known ? (T) known.call() : null;
    } catch (Exception failing) {
      // It is a source such as Mono.error, and tells its subscriber the same.
      return null;
    }
  }

  /**
   * Returns a source that is cancelled, and fails, once an event completes. The event must not
   * fail: {@code takeUntilOther} would pass its error on, but leave the source subscribed for ever.
   */
  public static <T> Flux<T> failWhen(
      Publisher<T> source, Mono<Void> event, Supplier<? extends Throwable> error) {
    return Flux.defer(
        () -> {
          AtomicBoolean cut = new AtomicBoolean();
          return Flux.from(source)
              .takeUntilOther(event.doOnSuccess(none -> cut.set(true)))
              .concatWith(Mono.defer(() -> cut.get() ? Mono.error(error) : Mono.empty()));
        });
  }

  /** Cancels a program's source. What its clean-up throws is its own fault, and no lost task. */
  public static void cancel(Subscription source, Context context) {
    try {
      source.cancel();
    } catch (Throwable e) {
      Operators.onErrorDropped(e, context);
    }
  }

  private static final class PenstockFlux<T> extends Flux<T> implements Scannable {
    private final Consumer<CoreSubscriber<? super T>> onSubscribe;

    PenstockFlux(Consumer<CoreSubscriber<? super T>> onSubscribe) {
      this.onSubscribe = onSubscribe;
    }

    Flux<T> assembled() {
      return onAssembly(this);
    }

    @Override
    public void subscribe(CoreSubscriber<? super T> subscriber) {
      onSubscribe.accept(subscriber);
    }

    @Override
    @SuppressWarnings("rawtypes") // Reactor's signature.
    public @Nullable Object scanUnsafe(Attr key) {
      return key == Attr.RUN_STYLE ? Attr.RunStyle.ASYNC : null;
    }
  }

  private static final class PenstockMono<T> extends Mono<T> implements Scannable {
    private final Consumer<CoreSubscriber<? super T>> onSubscribe;

    PenstockMono(Consumer<CoreSubscriber<? super T>> onSubscribe) {
      this.onSubscribe = onSubscribe;
    }

    Mono<T> assembled() {
      return onAssembly(this);
    }

    @Override
    public void subscribe(CoreSubscriber<? super T> subscriber) {
      onSubscribe.accept(subscriber);
    }

    @Override
    @SuppressWarnings("rawtypes") // Reactor's signature.
    public @Nullable Object scanUnsafe(Attr key) {
      return key == Attr.RUN_STYLE ? Attr.RunStyle.ASYNC : null;
    }
  }
}
