package io.penstock.internal.pending;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.loop.Line;
import org.jspecify.annotations.Nullable;

/**
 * Work that must start in order, and the one way to start it. The {@link SendScheduler} keeps the
 * queue.
 */
public abstract class SendLane {
  /** What came of an attempt to move the first operation on. */
  public enum Advance {
    /** All of it is posted, or it failed. */
    DONE,
    /** A part is posted, and the rest may follow once others have had a turn. */
    MORE,
    /** {@code NO_RESOURCE}: the room in packets, which lanes share, is used up. */
    NO_ROOM,
    /** {@code NO_RESOURCE}: the transport's send queue is full. */
    NO_SLOT,
    /** {@code NO_RESOURCE} for this lane alone, until it calls {@link #resume}. */
    BLOCKED
  }

  private final SendScheduler scheduler;
  private final Barriers barriers;
  @Nullable InFlightOperation head;
  @Nullable InFlightOperation tail;

  int queued;

  /** Whether one of the scheduler's queues holds this lane. */
  boolean listed;

  /** Its place among the lanes in which the scheduler would look if it had to fail all work. */
  @SuppressWarnings("this-escape") // A place only keeps its member.
  final Line.Place<SendLane> place = new Line.Place<>(this);

  protected SendLane(SendScheduler scheduler) {
    this.scheduler = scheduler;
    barriers = scheduler.barriers();
  }

  /**
   * Returns whether {@link #advance} would start this operation now, were it the first. Only lanes
   * that a program posts to by hand are asked.
   */
  protected boolean accepts(InFlightOperation op) {
    return false;
  }

  /**
   * Posts what it can. Whatever it throws fails the operation, and {@link #onWithdrawn} follows.
   */
  protected abstract Advance advance(InFlightOperation op);

  /** Returns whether this lane's work is one-sided, and so always covered by flush and fence. */
  protected boolean isOneSided() {
    return false;
  }

  /** Returns whether this lane may be dropped while its endpoint lives on. */
  protected boolean isTransient() {
    return false;
  }

  /**
   * Returns whether the peer may have set memory aside for the first operation or a later one.
   * Other lanes may be waiting for that memory, so nothing on this side may hold the operation back
   * any more.
   */
  protected boolean isAwaited() {
    return false;
  }

  protected void onAdmitted(InFlightOperation op) {}

  /** Notes that an operation has joined the queue. */
  protected void onQueued(InFlightOperation op) {}

  /** Undoes what was done for an operation that leaves the lane unsent. */
  protected void onWithdrawn(InFlightOperation op) {}

  /** Notes that the segments posted so far for the first operation are done. */
  protected void onSegmentsDone() {}

  protected void onFinished(InFlightOperation op) {}

  final void finished(InFlightOperation op) {
    scheduler.unfinished--;
    onFinished(op);
  }

  /** Returns whether new work could start without overtaking any. */
  protected final boolean isClear() {
    return head == null && !barriers.isFenced();
  }

  /** Returns whether a fence holds an operation back, or a full completion queue could. */
  protected final boolean mayBeHeld(InFlightOperation op) {
    return barriers.holds(op) || requireNonNull(op.owner).canFill();
  }

  /** Returns the operation whose turn it is, or null. */
  protected final @Nullable InFlightOperation first() {
    return head;
  }

  /** Returns the operation behind one that is queued, or null. */
  protected static @Nullable InFlightOperation after(InFlightOperation op) {
    return op.next;
  }

  /** Returns how many operations are in its queue. Any thread may call this. */
  public final int queued() {
    return queued;
  }

  /** Has dispatch look at this lane again. */
  protected final void resume() {
    scheduler.resume(this);
  }

  /** Fails all operations that have not started. */
  public final void withdrawAll(PenstockException cause) {
    scheduler.withdrawAll(this, cause);
  }
}
