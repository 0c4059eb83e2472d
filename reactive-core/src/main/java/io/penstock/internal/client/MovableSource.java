package io.penstock.internal.client;

import io.penstock.internal.reactor.Publishers;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Signal;
import reactor.util.context.Context;

/**
 * A channel's source, which is subscribed once and serves one attempt after another, for as long as
 * none has requested an item. Thread-safe.
 *
 * @param <T> what it emits
 */
final class MovableSource<T> implements CoreSubscriber<T> {
  private final Publisher<? extends T> source;

  /** Stands for the source's subscription, and keeps requests and a cancel until that has come. */
  private final Operators.DeferredSubscription upstream = new Operators.DeferredSubscription();

  private volatile @Nullable Attempt current;
  private volatile Context context = Context.empty();
  private boolean subscribed;
  private boolean requested;
  private boolean released;
  private @Nullable Signal<T> end;

  MovableSource(Publisher<? extends T> source) {
    this.source = source;
  }

  /** Returns the items for the next attempt. */
  Flux<T> items() {
    return Publishers.flux(subscriber -> new Attempt(subscriber).open());
  }

  /** Takes the source from its attempt and returns true, unless an item was requested. */
  synchronized boolean tryMove() {
    if (!requested) {
      current = null;
    }
    return !requested;
  }

  /**
   * Notes that the call's result has ended. A channel whose handler has completed may still be
   * sending, so the source is cancelled only once its attempt has let go of it too.
   */
  void release() {
    synchronized (this) {
      released = true;
      if (current != null && !current.cancelled) {
        return;
      }
    }
    upstream.cancel();
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    upstream.set(subscription);
  }

  @Override
  public void onNext(T item) {
    Attempt attempt = current;
    if (attempt != null) {
      attempt.subscriber.onNext(item);
    }
  }

  @Override
  public void onError(Throwable error) {
    onEnd(Signal.error(error));
  }

  @Override
  public void onComplete() {
    onEnd(Signal.complete());
  }

  private void onEnd(Signal<T> signal) {
    Attempt attempt;
    synchronized (this) {
      end = signal;
      attempt = current != null && current.ready ? current : null;
    }
    if (attempt != null) {
      signal.accept(attempt.subscriber);
    }
  }

  private final class Attempt implements Subscription {
    final CoreSubscriber<? super T> subscriber;

    /**
     * Whether its subscriber has returned from {@code onSubscribe}. Until then, the end is left for
     * {@link #open} to signal.
     */
    boolean ready;

    boolean cancelled;

    Attempt(CoreSubscriber<? super T> subscriber) {
      this.subscriber = subscriber;
    }

    void open() {
      current = this;
      subscriber.onSubscribe(this);
      boolean first;
      Signal<T> missed;
      synchronized (MovableSource.this) {
        ready = true;
        first = !subscribed;
        subscribed = true;
        missed = end;
      }
      if (first) {
        context = subscriber.currentContext();
        Publishers.withThreadLocals(source).subscribe(MovableSource.this);
      } else if (missed != null) {
        missed.accept(subscriber);
      }
    }

    @Override
    public void request(long count) {
      synchronized (MovableSource.this) {
        if (current != this) {
          return;
        }
        requested = true;
      }
      upstream.request(count);
    }

    /**
     * An attempt that has asked for nothing leaves the source to the next, or to {@link #release}.
     */
    @Override
    public void cancel() {
      synchronized (MovableSource.this) {
        cancelled = true;
        if (current != this || !(requested || released)) {
          return;
        }
      }
      upstream.cancel();
    }
  }
}
