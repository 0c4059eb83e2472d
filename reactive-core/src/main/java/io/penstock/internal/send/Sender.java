package io.penstock.internal.send;

import io.penstock.Operation;
import io.penstock.PenstockException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Where an endpoint's operations enter: it checks each, finds its lane, and gives it to the {@link
 * SendScheduler}.
 */
public final class Sender {
  /** Finds an operation's lane. */
  public interface LaneSelector {
    /** Returns the lane, or throws if the operation is invalid. It changes nothing. */
    SendLane laneFor(InFlightOperation op);

    /**
     * Runs an operation to its successful end within the call, where that needs no {@link
     * InFlightOperation}. Otherwise it does nothing, and returns false.
     */
    default boolean tryAtOnce(DefaultOperation description) {
      return false;
    }
  }

  private static final int MAX_SPARE = 1024;

  /** Spare records outlast this many idle trims, so that a short pause costs no allocation. */
  private static final int SPARE_TRIMS = 10;

  private final SendScheduler scheduler;
  private final Lifecycle lifecycle;
  private final LaneSelector lanes;
  private final ArrayDeque<InFlightOperation> spare = new ArrayDeque<>();
  private int idleTrims;

  public Sender(SendScheduler scheduler, Lifecycle lifecycle, LaneSelector lanes) {
    this.scheduler = scheduler;
    this.lifecycle = lifecycle;
    this.lanes = lanes;
  }

  InFlightOperation newOperation() {
    InFlightOperation op = spare.pollLast();
    return op != null ? op : new InFlightOperation();
  }

  /** Keeps a finished record for {@link #newOperation}. Nothing may refer to it any more. */
  void recycle(InFlightOperation op) {
    idleTrims = 0;
    if (spare.size() < MAX_SPARE) {
      op.clear();
      spare.add(op);
    }
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    if (lifecycle.isRefusing() || ++idleTrims > SPARE_TRIMS) {
      spare.clear();
    }
  }

  /** Returns an operation's lane, null for a fence or flush, or throws why it cannot run. */
  @Nullable SendLane laneFor(InFlightOperation op) {
    PenstockException error = op.error();
    if (error != null) {
      throw error;
    }
    lifecycle.checkRunning();
    Operation.Type type = op.description().type;
    return type == Operation.Type.FENCE || type == Operation.Type.FLUSH ? null : lanes.laneFor(op);
  }

  boolean tryAtOnce(DefaultOperation description) {
    return lanes.tryAtOnce(description);
  }

  /** Runs an operation. The owner hears how it ends, perhaps within this call. */
  public void post(InFlightOperation op, InFlightOperation.Owner owner) {
    SendLane lane = null;
    try {
      lane = laneFor(op);
      if (op.description().type == Operation.Type.FLUSH) {
        flush(op, owner);
        return;
      }
      if (lane == null) {
        scheduler.barriers().fence();
      }
    } catch (PenstockException e) {
      op.fail(e);
    }
    postOrFinish(lane, op, owner);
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
    op.arrive();
    op.owner = owner;
    op.state = InFlightOperation.State.STARTED;
    owner.onStarted(op);
    op.leaveLane();
  }

  /** Sends a message on a lane. The owner hears how it ends, perhaps within this call. */
  public void post(MessageLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    try {
      lifecycle.checkRunning();
      lane.check(op.data().length());
    } catch (PenstockException e) {
      op.fail(e);
    }
    postOrFinish(op.error() == null ? lane : null, op, owner);
  }

  private void postOrFinish(
      @Nullable SendLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    op.arrive();
    if (lane != null) {
      scheduler.post(lane, op, owner);
    } else {
      op.owner = owner;
      op.leaveLane();
    }
  }

  /** Takes back an operation whose subscriber has left, unless it has started. */
  void withdraw(InFlightOperation op) {
    scheduler.withdraw(op, InFlightOperation.WITHDRAWN);
  }

  /** Fails all that has not started, and lets the rest run to its end. */
  public void cut(PenstockException cause) {
    // A flush must not report success for queued operations that are about to be dropped.
    if (scheduler.depth() > 0) {
      scheduler.barriers().failAll(cause);
    }
    lifecycle.cut(cause);
    scheduler.withdrawAll(cause);
  }

  /** Fails all that still waits, for an endpoint that has ended. */
  public void failAll(PenstockException cause) {
    lifecycle.cut(cause);
    scheduler.failAll(cause);
    scheduler.barriers().failAll(cause);
  }
}
