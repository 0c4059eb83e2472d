package io.penstock.internal.pending;

import io.penstock.Decoder;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.reactor.Blockable;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Where an endpoint's operations enter: it has each checked and routed, and gives it to the {@link
 * SendScheduler}.
 */
public final class Sender {
  private static final int MAX_SPARE = 1024;

  /** Spare records outlast this many idle trims, so that a short pause costs no allocation. */
  private static final int SPARE_TRIMS = 10;

  public final EndpointContext context;
  public final QueueLimits limits;
  public final SendScheduler scheduler;
  public final Handoff handoff;

  private final ArrayDeque<InFlightOperation> spare = new ArrayDeque<>(0);
  private int idleTrims;

  public Sender(EndpointContext context, QueueLimits limits, Barriers.Confirmer confirmer) {
    this.context = context;
    this.limits = limits;
    scheduler = new SendScheduler(context, limits, confirmer);
    handoff = new Handoff(limits, context.encoders);
  }

  /** Returns a mono that runs an operation for each subscriber, and then completes. */
  public Mono<Void> mono(Router router, DefaultOperation description) {
    return mono(router, description, op -> null);
  }

  /** Returns a mono that runs an operation for each subscriber, and emits what came of it. */
  public <T> Mono<T> mono(
      Router router,
      DefaultOperation description,
      Function<InFlightOperation, @Nullable T> result) {
    return Blockable.operation(
        context.loop, subscriber -> subscribe(router, description, result, null, subscriber));
  }

  /** Returns a mono that runs a get for each subscriber, and emits what a decoder makes of it. */
  public <T> Mono<T> decoding(Router router, DefaultOperation get, Decoder<? extends T> decoder) {
    return Blockable.operation(
        context.loop,
        subscriber -> this.<T>subscribe(router, get, op -> null, decoder, subscriber));
  }

  /** Runs an operation for one subscriber. Any thread may call this. */
  private <T> void subscribe(
      Router router,
      DefaultOperation description,
      Function<InFlightOperation, @Nullable T> result,
      @Nullable Decoder<? extends T> decoder,
      CoreSubscriber<? super T> subscriber) {
    InFlightOperation op = new InFlightOperation().load(description);
    boolean direct = context.isDirect();
    Discarder discarder = null;
    if (description.isOfSource()) {
      discarder = new Discarder(context.loop, subscriber.currentContext());
      op.onUnsent(discarder);
      if (direct) {
        discarder.hold();
      }
    }
    if (!direct) {
      handoff.handOver(op);
    }
    if (op.error() != null || description.hasValue()) {
      op.keepOnlyPayload();
    }
    try {
      new OperationSubscription<T>(this, router, op, result, decoder, subscriber)
          .open(direct, context.pollable);
    } finally {
      if (discarder != null) {
        discarder.release();
      }
    }
  }

  /** Returns what gives an unsent value to a context's discard hook. */
  public Consumer<Object> discarder(Context hooks) {
    return new Discarder(context.loop, hooks);
  }

  public InFlightOperation newOperation() {
    InFlightOperation op = spare.pollLast();
    return op != null ? op : new InFlightOperation();
  }

  /** Keeps a finished record for {@link #newOperation}. Nothing may refer to it any more. */
  public void recycle(InFlightOperation op) {
    idleTrims = 0;
    if (spare.size() < MAX_SPARE) {
      op.clear();
      spare.add(op);
    }
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    if (context.lifecycle.isRefusing() || ++idleTrims > SPARE_TRIMS) {
      spare.clear();
    }
  }

  /** Returns an operation's lane, null for a fence or flush, or throws why it cannot run. */
  @Nullable SendLane laneFor(Router router, InFlightOperation op) {
    PenstockException error = op.error();
    if (error != null) {
      throw error;
    }
    context.lifecycle.checkRunning();
    return op.type() == Operation.Type.FENCE || op.type() == Operation.Type.FLUSH
        ? null
        : router.route(op);
  }

  /** Runs an operation. The owner hears how it ends, perhaps within this call. */
  public void post(Router router, InFlightOperation op, InFlightOperation.Owner owner) {
    op.arrive();
    SendLane lane = null;
    try {
      lane = laneFor(router, op);
      if (op.type() == Operation.Type.FLUSH) {
        flush(op, owner);
        return;
      }
      if (lane == null) {
        scheduler.barriers().fence();
      }
    } catch (PenstockException e) {
      op.fail(e);
    }
    if (lane != null) {
      scheduler.post(lane, op, owner);
    } else {
      op.owner = owner;
      op.leaveLane();
    }
  }

  /** A flush has no lane. It is posted at once, as one segment that its barrier completes. */
  private void flush(InFlightOperation op, InFlightOperation.Owner owner) {
    op.segmentPosted();
    scheduler
        .barriers()
        .flush(
            error -> {
              if (error != null) {
                op.fail(error);
              }
              op.segmentDone();
            });
    op.owner = owner;
    op.enter(InFlightOperation.State.STARTED);
    owner.onStarted(op);
    op.leaveLane();
  }

  /** Takes back an operation whose subscriber has left, unless it has started. */
  public void withdraw(InFlightOperation op) {
    scheduler.withdraw(op, InFlightOperation.WITHDRAWN);
  }

  /** Fails all that has not started, and lets the rest run to its end. */
  public void failUnstarted(PenstockException cause) {
    // A flush must not report success for queued operations that are about to be dropped.
    if (scheduler.depth() > 0) {
      scheduler.barriers().failAll(cause);
    }
    context.lifecycle.abort(cause);
    scheduler.withdrawAll(cause);
  }

  /** Fails all that still waits, for an endpoint that has ended. */
  public void failAll(PenstockException cause) {
    context.lifecycle.abort(cause);
    scheduler.failAll(cause);
    scheduler.barriers().failAll(cause);
  }
}
