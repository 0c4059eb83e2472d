package io.penstock.internal.send;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.loop.LoopTask;
import io.penstock.internal.loop.ProgressLoop;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Subscribes to a user's source, and brings its signals to the progress thread in their order. An
 * item that arrives on that thread is used in place.
 *
 * @param <T> what the source emits
 */
abstract class LoopSubscriber<T> extends LoopTask implements CoreSubscriber<T> {
  /** The most that a source is ever asked for and has not delivered. */
  static final int BATCH = 256;

  private final ProgressLoop loop;
  private final Handoff handoff;
  private final Context context;
  private volatile @Nullable Subscription upstream;

  // The source's signals are serial, which orders its accesses to this count.
  private long handedOver;
  private long takenOver;
  private long requested;
  private long received;
  private long askAgainAt;
  private boolean stopped;
  private boolean ended;
  private @Nullable Throwable error;

  LoopSubscriber(ProgressLoop loop, Handoff handoff, Context context) {
    super(loop);
    this.loop = loop;
    this.handoff = handoff;
    this.context = context;
  }

  /** Uses an item on the progress thread. */
  abstract void accept(T item);

  /** Makes work of an item on any thread. */
  abstract InFlightOperation load(T item);

  /** Uses what {@link #load} made. */
  abstract void accept(InFlightOperation op);

  /** Asks for more, or ends, as the state now allows. */
  abstract void proceed();

  final void subscribeTo(Publisher<? extends T> source) {
    try {
      source.subscribe(this);
    } catch (Throwable e) {
      stop(e);
    }
  }

  /** Returns whether the source has ended or was stopped. */
  final boolean isEnded() {
    return ended;
  }

  final @Nullable Throwable error() {
    return error;
  }

  final long requested() {
    return requested;
  }

  /** Asks for as many items as bring those outstanding to a number, within a total for all time. */
  final void ask(int outstanding, long total) {
    Subscription source = upstream;
    long count = Math.min(received + outstanding, total) - requested;
    if (source == null || ended) {
      return;
    }
    // Counted before the call, because the source may emit inside it.
    requested += Math.max(count, 0);
    askAgainAt = received + Math.max(1, (requested - received) / 2);
    if (count > 0) {
      try {
        source.request(count);
      } catch (Throwable e) {
        stop(e);
      }
    }
  }

  /** Takes no more items, and cancels the source from a task of its own. */
  final void stop(@Nullable Throwable cause) {
    if (!ended) {
      ended = true;
      stopped = true;
      error = cause;
    }
    schedule();
  }

  @Override
  protected final void step() {
    Subscription source = upstream;
    if (stopped && source != null) {
      upstream = null;
      try {
        source.cancel();
      } catch (Throwable e) {
        Operators.onErrorDropped(e, context);
      }
    }
    proceed();
  }

  @Override
  public final Context currentContext() {
    return context;
  }

  @Override
  public final void onSubscribe(Subscription subscription) {
    if (Operators.validate(upstream, subscription)) {
      upstream = subscription;
      if (handoff.isDirect()) {
        step();
      } else {
        loop.enqueue(this::schedule);
      }
    }
  }

  /** A source may move between threads, and an item must not pass those that are on their way. */
  private boolean isInOrder() {
    return handoff.isDirect() && handedOver == takenOver;
  }

  @Override
  public final void onNext(T item) {
    requireNonNull(item, "a source emitted null");
    if (!isInOrder()) {
      handOver(item);
    } else if (count()) {
      accept(item);
    } else {
      Operators.onDiscard(item, context);
    }
  }

  private void handOver(T item) {
    InFlightOperation op = load(item);
    handoff.handOver(op);
    handedOver++;
    loop.enqueue(
        () -> {
          takenOver++;

          if (count()) {
            accept(op);
          } else {
            op.discard();
          }
        });
  }

  private boolean count() {
    if (ended || received == requested) {
      stop(
          ended
              ? null
              : Exceptions.failWithOverflow(
                  "a source emitted more than the " + requested + " items requested"));
      return false;
    }
    if (++received == askAgainAt) {
      schedule();
    }
    return true;
  }

  @Override
  public final void onError(Throwable cause) {
    end(requireNonNull(cause, "a source failed with null"));
  }

  @Override
  public final void onComplete() {
    end(null);
  }

  private void end(@Nullable Throwable cause) {
    if (isInOrder()) {
      endNow(cause);
    } else {
      loop.enqueue(() -> endNow(cause));
    }
  }

  private void endNow(@Nullable Throwable cause) {
    if (!ended) {
      ended = true;
      error = cause;
      onEnded();
    }
  }

  /** Notes that the source has sent its terminal signal. */
  void onEnded() {
    schedule();
  }
}
