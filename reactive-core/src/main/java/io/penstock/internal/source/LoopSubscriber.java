package io.penstock.internal.source;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.loop.LoopTask;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.pending.Sender;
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
abstract class LoopSubscriber<T> extends LoopTask implements CoreSubscriber<T>, HandoffRing.Taker {
  /** With this many items on their way at once, a source gets a {@link HandoffRing}. */
  private static final int BUSY = 8;

  final Sender sender;
  final SourceDemand demand;
  private final EndpointContext endpoint;
  private Context context = Context.empty();

  /** Weak, so that only its own task keeps a ring: an idle source's is collected. */
  private @Nullable WeakReference<HandoffRing> ring;

  // The progress thread writes these. The source's thread reads the first two as hints.
  private long takenOver;
  private boolean ended;
  private boolean stopped;
  private @Nullable Throwable error;

  LoopSubscriber(Sender sender) {
    super(sender.context.loop);
    this.sender = sender;
    endpoint = sender.context;
    demand = new SourceDemand(this, endpoint);
  }

  /** Uses an item on the progress thread, and notes its length. */
  abstract void accept(T item);

  /** Makes an operation of an item on any thread. */
  abstract InFlightOperation load(T item);

  /** Uses what {@link #load} made. */
  abstract void accept(InFlightOperation op);

  /**
   * Returns how many items of about this length would fit, beyond those that have reached the
   * progress thread. Any thread may call this.
   */
  abstract long room(int length);

  /** Returns whether every item is known to be as long as the last. */
  boolean hasFixedLength() {
    return false;
  }

  /** Asks for more, or ends, as the state now allows. */
  abstract void proceed();

  final void subscribeTo(Publisher<? extends T> source, Context subscriberContext) {
    context = subscriberContext;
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

  /** Returns how many items have reached the progress thread. */
  final long received() {
    return takenOver + demand.inPlace();
  }

  /** Takes no more items, and cancels the source from a task of its own. */
  final void stop(@Nullable Throwable cause) {
    if (cause != null) {
      endpoint.loop.recovery().onCallbackThrew(cause);
    }
    if (!ended) {
      ended = true;
      stopped = true;
      demand.checkNext();
      error = cause;
    }
    schedule();
  }

  @Override
  protected final void step() {
    Subscription source = stopped ? demand.close() : null;
    if (source != null) {
      Publishers.cancel(source, context);
    }
    proceed();
  }

  @Override
  public final Context currentContext() {
    return context;
  }

  @Override
  public final void onSubscribe(Subscription subscription) {
    if (!demand.onSubscribe(subscription)) {
      return;
    }
    try {
      if (endpoint.isDirect()) {
        step();
      } else {
        endpoint.loop.enqueue(this::schedule);
      }
    } catch (OutOfMemoryError e) {
      throw endpoint.onFullHeap(e);
    }
  }

  /**
   * A source may move between threads, and a signal must not pass the items that are on their way.
   */
  private boolean isInOrder() {
    return endpoint.isDirect() && isCaughtUp();
  }

  final boolean isCaughtUp() {
    return demand.handedOver() == takenOver;
  }

  @Override
  public void onNext(T item) {
    onItem(item);
  }

  final void onItem(T item) {
    requireNonNull(item, "a source emitted null");
    try {
      use(item);
    } catch (OutOfMemoryError e) {
      throw endpoint.onFullHeap(e);
    }
  }

  private void use(T item) {
    boolean inOrder = isInOrder();
    if (!demand.onItem(inOrder)) {
      Operators.onDiscard(item, context);
      end(this::overflow);
    } else if (!inOrder) {
      demand.noteLength(handOver(item));
      if (demand.isRenewalDue()) {
        renew();
      }
    } else if (ended) {
      Operators.onDiscard(item, context);
    } else {
      accept(item);
      if (demand.isRenewalDueOnLoop()) {
        demand.renewOnLoop();
        schedule();
      }
    }
  }

  private void renew() {
    if (endpoint.isDirect()) {
      demand.renewOnLoop();
    } else if (!endpoint.loop.inLoop()) {
      demand.renewOffLoop();
    } else {
      demand.renewLater();
    }
  }

  /** Sends an item on its way to the progress thread, and returns its length. */
  private int handOver(T item) {
    HandoffRing current = ring == null ? null : ring.get();
    if (current == null ? demand.handedOver() - takenOver > BUSY : current.isFull()) {
      current = current == null ? new HandoffRing(endpoint.loop, this) : current.larger();
      ring = new WeakReference<>(current);
    }
    if (current != null) {
      return addTo(current, item);
    }
    InFlightOperation op = prepare(item);
    int length = lengthOf(op);
    endpoint.loop.enqueue(
        () -> {
          take(op);
          onTaken(1);
        });
    return length;
  }

  /** Returns what an operation takes on the heap, now or once it has run. */
  static int lengthOf(InFlightOperation op) {
    return op.data().gather() == null ? (int) op.data().length() : 0;
  }

  /** Makes an item safe from its source, which may reuse it once {@code onNext} has returned. */
  private InFlightOperation prepare(T item) {
    InFlightOperation op = load(item).asRequested();
    sender.handoff.handOver(op);
    return op;
  }

  /** Adds an item to a ring on the source's thread, and returns its length. */
  int addTo(HandoffRing to, T item) {
    InFlightOperation op = prepare(item);
    int length = lengthOf(op);
    to.add(op);
    return length;
  }

  /** Uses what {@link #addTo} added. */
  void acceptFromRing(Object item) {
    accept((InFlightOperation) item);
  }

  /** Lets go of what {@link #addTo} added, which comes too late. */
  void drop(Object item) {
    if (item instanceof InFlightOperation op) {
      op.discard();
    }
  }

  @Override
  public final void onTaken(int count) {
    takenOver += count;
    if (!ended) {
      schedule();
    }
  }

  @Override
  public final void take(Object item) {
    try {
      if (!ended) {
        acceptFromRing(item);
      } else {
        drop(item);
      }
    } catch (Throwable e) {
      stop(e);
    }
  }

  private void overflow() {
    stop(
        Exceptions.failWithOverflow(
            "a source emitted more than the " + demand.requested() + " items requested"));
  }

  @Override
  public final void onError(Throwable cause) {
    onLast(requireNonNull(cause, "a source failed with null"));
  }

  @Override
  public final void onComplete() {
    onLast(null);
  }

  private void onLast(@Nullable Throwable cause) {
    try {
      Throwable unmarked = cause == null ? null : Errors.unmarked(cause);
      end(() -> onTerminal(unmarked));
    } catch (OutOfMemoryError e) {
      throw endpoint.onFullHeap(e);
    }
  }

  private void end(Runnable signal) {
    if (isInOrder()) {
      signal.run();
    } else {
      endpoint.loop.enqueue(signal);
    }
  }

  private void onTerminal(@Nullable Throwable cause) {
    if (!ended) {
      ended = true;
      demand.checkNext();
      error = cause;
      onEnded();
    }
  }

  /** Notes that the source has sent its terminal signal. */
  void onEnded() {
    schedule();
  }
}
