package io.penstock.internal.flow;

import io.penstock.PenstockException;
import org.jspecify.annotations.Nullable;

/**
 * Work that must start in order, and the one way to start it. The {@link Arbiter} keeps the queue.
 */
public abstract class Lane {
  /** What came of an attempt to move the first work on. */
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

  protected final Flow flow;
  @Nullable Work head;
  @Nullable Work tail;

  /** Whether one of the arbiter's queues holds this lane. */
  boolean listed;

  /** Whether the arbiter would find this lane if it had to fail all work. */
  boolean known;

  protected Lane(Flow flow) {
    this.flow = flow;
  }

  /** Returns whether {@link #advance} would start this work now, were it the first. */
  protected abstract boolean accepts(Work work);

  /**
   * Posts what it can. A {@link PenstockException} fails the work, so none may follow its begin.
   */
  protected abstract Advance advance(Work work);

  /** Returns whether this lane's work is one-sided, and so always covered by flush and fence. */
  protected boolean isOneSided() {
    return false;
  }

  /** Returns whether this lane may be dropped while its endpoint lives on. */
  protected boolean isTransient() {
    return false;
  }

  /**
   * Returns whether the peer may have set memory aside for the first work. Other lanes may be
   * waiting for that memory, so nothing on this side may hold the work back any more.
   */
  protected boolean isAwaited() {
    return false;
  }

  protected void onAdmitted(Work work) {}

  /** Undoes what was done for the first work, which leaves before it has started. */
  protected void onWithdrawn() {}

  /** Notes that the segments posted so far for the first work are done. */
  protected void onSegmentsDone() {}

  protected abstract void onFinished(Work work);

  final void finished(Work work) {
    flow.arbiter().unfinished--;
    onFinished(work);
  }

  /** Returns whether new work could start without overtaking any. */
  protected final boolean isClear() {
    return head == null && !flow.barriers().isFenced();
  }

  /** Has dispatch look at this lane again. */
  protected final void resume() {
    flow.arbiter().resume(this);
  }

  /** Fails all work that has not started. */
  public final void withdrawAll(PenstockException cause) {
    flow.arbiter().withdrawAll(this, cause);
  }
}
