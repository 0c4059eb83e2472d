package io.penstock.internal.send;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.loop.LoopTask;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import java.lang.ref.WeakReference;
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

  /** The most that it is asked for at a time, and so the most that can come beyond what fits. */
  private static final int STEP = 32;

  /** Of longer items, a step has about this many bytes. */
  private static final int STEP_BYTES = 256 << 10;

  /** About the most bytes that a source is asked for and has not delivered. */
  private static final int BATCH_BYTES = 16 << 20;

  /** With this many items on their way at once, a source gets a {@link HandoffRing}. */
  private static final int BUSY = 8;

  private final ProgressLoop loop;
  private final Handoff handoff;
  private final Context context;
  private volatile @Nullable Subscription upstream;

  // The source's signals are serial, which orders its accesses to the next two.
  private long handedOver;

  /**
   * Weak, so that only its own task keeps a ring: an idle source's is collected, and is empty then.
   */
  private @Nullable WeakReference<HandoffRing> ring;

  private volatile long takenOver;
  private long requested;
  private long received;
  private long askAgainAt;
  private int longestLately = -1;
  private int expectedLength;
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

  /** Makes an operation of an item on any thread. */
  abstract InFlightOperation load(T item);

  /** Uses what {@link #load} made. */
  abstract void accept(InFlightOperation op);

  /** Returns how many items should be on their way now, if each has about this length. */
  abstract long wanted(int length);

  /** Asks for more, or ends, as the state now allows. */
  abstract void proceed();

  final void subscribeTo(Publisher<? extends T> source) {
    try {
      Publishers.withThreadLocals(source).subscribe(this);
    } catch (Throwable e) {
      stop(Errors.unmarked(e));
    }
  }

  /** Returns whether the source has ended or was stopped. */
  final boolean isEnded() {
    return ended;
  }

  final @Nullable Throwable error() {
    return error;
  }

  final long received() {
    return received;
  }

  /** Notes the length of an item, from which the next ones are guessed. */
  final void noteLength(int length) {
    if (length > longestLately) {
      longestLately = length;
    }
  }

  /**
   * Asks for what is {@linkplain #wanted wanted}, within a total for all time. It asks in steps,
   * because a source may emit inside {@code request}, and each step's items may use up the room or
   * be far longer than the last.
   */
  final void ask(long total) {
    // One task asks for a batch at most. Its items schedule the next, and the round sends them
    // between.
    for (long end = Math.min(total, requested + BATCH); upstream != null && !ended; ) {
      Subscription source = upstream;
      int length = Math.max(1, expectedLength());
      // Demand starts at one and doubles, so a short first item does not bring a batch of long
      // ones.
      long most = Math.min(Math.min(BATCH, received + 1), Math.max(1, BATCH_BYTES / length));
      long target = Math.min(received + Math.min(most, wanted(expectedLength)), end);
      // A source that still owes items is not emitting inside request, and each request may cost it
      // a task.
      long step = requested > received ? BATCH : Math.max(1, Math.min(STEP, STEP_BYTES / length));
      long count = Math.min(target - requested, step);
      // Counted before the call, because the source may emit inside it.
      requested += Math.max(count, 0);
      askAgainAt = received + Math.max(1, (requested - received) / 2);
      if (count <= 0) {
        return;
      }
      try {
        source.request(count);
      } catch (Throwable e) {
        stop(Errors.unmarked(e));
      }
    }
  }

  /**
   * Long items are forgotten by halves, so that short ones between them do not raise the demand.
   */
  private int expectedLength() {
    if (longestLately >= 0) {
      expectedLength = Math.max(longestLately, expectedLength / 2);
      longestLately = -1;
    }
    return expectedLength;
  }

  /** Takes no more items, and cancels the source from a task of its own. */
  final void stop(@Nullable Throwable cause) {
    if (cause != null) {
      loop.recovery().onCallbackThrew(cause);
    }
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
    return handoff.isDirect() && handedOver == takenOver && (ring == null || isRingEmpty());
  }

  private boolean isRingEmpty() {
    HandoffRing current = currentRing();
    return current == null || current.isEmpty();
  }

  private @Nullable HandoffRing currentRing() {
    return ring == null ? null : ring.get();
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
    HandoffRing current = currentRing();
    if (current == null && handedOver - takenOver >= BUSY) {
      current = new HandoffRing(loop, this::takeOver);
      ring = new WeakReference<>(current);
    }
    if (current == null) {
      InFlightOperation op = prepare(item);
      handedOver++;
      loop.enqueue(() -> arrive(op));
    } else if (current.isFull()) {
      loop.enqueue(this::overflow);
    } else {
      addTo(current, item);
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the progress thread writes it.
  private void arrive(InFlightOperation op) {
    takenOver++;
    takeOver(op);
  }

  /** Makes an item safe from its source, which may reuse it once {@code onNext} has returned. */
  final InFlightOperation prepare(T item) {
    InFlightOperation op = load(item).asRequested();
    handoff.handOver(op);
    return op;
  }

  /** Adds an item to a ring on the source's thread. */
  void addTo(HandoffRing to, T item) {
    to.add(prepare(item));
  }

  /** Uses what {@link #addTo} added. */
  void acceptFromRing(Object item) {
    accept((InFlightOperation) item);
  }

  private void takeOver(Object item) {
    try {
      if (count()) {
        acceptFromRing(item);
      } else if (item instanceof InFlightOperation op) {
        op.discard();
      }
    } catch (Throwable e) {
      stop(e);
    }
  }

  private void overflow() {
    stop(
        ended
            ? null
            : Exceptions.failWithOverflow(
                "a source emitted more than the " + requested + " items requested"));
  }

  private boolean count() {
    if (ended || received == requested) {
      overflow();
      return false;
    }
    if (++received == askAgainAt) {
      schedule();
    }
    return true;
  }

  @Override
  public final void onError(Throwable cause) {
    end(Errors.unmarked(requireNonNull(cause, "a source failed with null")));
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
