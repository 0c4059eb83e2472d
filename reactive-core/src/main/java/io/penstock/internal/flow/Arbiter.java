package io.penstock.internal.flow;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.flow.Lane.Advance;
import io.penstock.internal.progress.Gauge;
import io.penstock.internal.progress.ProgressLoop;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import reactor.core.publisher.Flux;

/**
 * The pending queue. Work that meets {@code NO_RESOURCE} waits in its lane, first in, first out,
 * and lanes take turns when room comes free.
 */
public final class Arbiter {
  /** How many operations a lane may start in one turn. */
  private static final int TURN = 64;

  /** How many turns one dispatch gives out of each queue, before other endpoints get theirs. */
  private static final int TURNS = 16;

  private final Flow flow;
  private final Gauge depthGauge;
  private final ArrayDeque<Lane> wantRoom = new ArrayDeque<>();
  private final ArrayDeque<Lane> wantSlot = new ArrayDeque<>();

  /** Lanes whose first work is behind a fence, or belongs to a full completion queue. */
  private final ArrayDeque<Lane> held = new ArrayDeque<>();

  private final Set<Lane> occupied = new LinkedHashSet<>();
  private long sequence;
  private int depth;
  private long copiedBytes;
  private boolean dirty;
  int unfinished;

  Arbiter(Flow flow, ProgressLoop loop) {
    this.flow = flow;
    depthGauge = new Gauge(loop, () -> depth, -1);
  }

  /** Returns how many operations wait. */
  public int depth() {
    return depth;
  }

  Flux<Integer> depths() {
    return depthGauge.values().map(Long::intValue);
  }

  /** Returns the number that the next work gets. */
  long sequence() {
    return sequence;
  }

  /** Returns whether all admitted work has finished. */
  public boolean isEmpty() {
    return unfinished == 0;
  }

  /** Returns whether a lane could move on that dispatch has not yet tried. */
  public boolean isDirty() {
    return dirty;
  }

  /** Returns whether work would start at once. */
  public boolean accepts(Lane lane, Work work) {
    flow.run().settle();
    return lane.isClear() && lane.accepts(work);
  }

  /** Starts work, or queues it after {@code NO_RESOURCE}. Its owner hears how it ends. */
  public void post(Lane lane, Work work, Work.Owner owner) {
    Advance outcome = attemptNew(lane, work, owner);
    if (outcome != Advance.DONE) {
      if (!work.begun) {
        flow.counters().countNoResource();
      }
      queue(lane, work, outcome, work.begun);
    }
  }

  /** Starts work that the lane {@link #accepts}; from now on it cannot be withdrawn. */
  void start(Lane lane, Work work, Work.Owner owner) {
    Advance outcome = attemptNew(lane, work, owner);
    if (outcome != Advance.DONE) {
      queue(lane, work, outcome, true);
    }
  }

  /** Queues work without an attempt to start it. */
  void add(Lane lane, Work work, Work.Owner owner) {
    admit(lane, work, owner);
    queue(lane, work, Advance.MORE, false);
  }

  private void admit(Lane lane, Work work, Work.Owner owner) {
    flow.run().settle();
    work.owner = owner;
    work.lane = lane;
    work.sequence = sequence++;
    unfinished++;
    if (lane.isOneSided()) {
      flow.barriers().cover(work);
    }
    lane.onAdmitted(work);
  }

  private Advance attemptNew(Lane lane, Work work, Work.Owner owner) {
    admit(lane, work, owner);
    Advance outcome = lane.isClear() ? attempt(lane, work) : Advance.MORE;
    if (outcome == Advance.DONE) {
      markStarted(work);
      issue(work);
    }
    return outcome;
  }

  private void issue(Work work) {
    if (work.hasSegments()) {
      flow.barriers().cover(work);
    }
    work.issue();
  }

  private static Advance attempt(Lane lane, Work work) {
    try {
      return lane.advance(work);
    } catch (PenstockException e) {
      work.fail(e);
      lane.onWithdrawn();
      return Advance.DONE;
    }
  }

  private void queue(Lane lane, Work work, Advance outcome, boolean started) {
    boolean first = lane.head == null;
    link(lane, work);
    try {
      if (!started) {
        flow.checkPendingLimits(depth, copiedBytes);
      }
      work.materialize(flow.encoderWindow());
    } catch (PenstockException e) {
      withdraw(work, e);
      return;
    }
    if (started) {
      markStarted(work);
    }
    if (first && outcome != Advance.BLOCKED) {
      resume(lane);
    }
  }

  private void link(Lane lane, Work work) {
    Work last = lane.tail;
    work.previous = last;
    lane.tail = work;
    if (last == null) {
      lane.head = work;
      if (!lane.known) {
        lane.known = true;
        occupied.add(lane);
      }
    } else {
      last.next = work;
    }
    work.linked = true;
    copiedBytes += work.copyLength();
    changeDepth(1);
  }

  private void unlink(Lane lane, Work work) {
    if (work.previous == null) {
      lane.head = work.next;
    } else {
      work.previous.next = work.next;
    }
    if (work.next == null) {
      lane.tail = work.previous;
    } else {
      work.next.previous = work.previous;
    }
    work.previous = null;
    work.next = null;
    work.linked = false;
    copiedBytes -= work.copyLength();
    if (!work.started) {
      changeDepth(-1);
    }
    if (lane.head == null && lane.isTransient()) {
      lane.known = false;
      occupied.remove(lane);
    }
  }

  private void changeDepth(int change) {
    depth += change;
    depthGauge.changed();
  }

  private void markStarted(Work work) {
    if (work.linked) {
      changeDepth(-1);
      if (work.begun) {
        flow.barriers().cover(work);
      }
    }
    work.started = true;
    requireNonNull(work.owner).onStarted(work);
  }

  /** Ends work with an error if it is still queued, and returns whether it was. */
  public boolean withdraw(Work work, PenstockException cause) {
    if (!work.linked || work.started) {
      return false;
    }
    remove(requireNonNull(work.lane), work, cause);
    return true;
  }

  private void remove(Lane lane, Work work, PenstockException cause) {
    boolean first = lane.head == work;
    unlink(lane, work);
    if (first) {
      lane.onWithdrawn();
      // What held this work back need not hold the next.
      releaseHeld();
      resume(lane);
    }
    work.fail(cause);
    work.issue();
    flow.wake();
  }

  void withdrawAll(Lane lane, PenstockException cause) {
    for (Work work = lane.head, next; work != null; work = next) {
      next = work.next;
      withdraw(work, cause);
    }
  }

  /** Fails all work of which nothing is on its way, even a large message that tryPost accepted. */
  void withdrawAll(PenstockException cause) {
    for (Lane lane : List.copyOf(occupied)) {
      withdrawAll(lane, cause);
      if (lane.head != null && !lane.head.begun) {
        remove(lane, lane.head, cause);
      }
    }
  }

  /** Fails all work in all lanes, for an endpoint that has ended. */
  void failAll(PenstockException cause) {
    for (Lane lane : List.copyOf(occupied)) {
      for (Work work; (work = lane.head) != null; ) {
        remove(lane, work, cause);
      }
    }
    wantRoom.clear();
    wantSlot.clear();
    held.clear();
    depthGauge.end();
  }

  void resume(Lane lane) {
    if (!lane.listed && lane.head != null) {
      lane.listed = true;
      home(lane).add(lane);
    }
    if (lane.head != null) {
      touch();
    }
  }

  private void touch() {
    dirty = true;
    flow.wake();
  }

  private ArrayDeque<Lane> home(Lane lane) {
    return lane.isOneSided() ? wantSlot : wantRoom;
  }

  /** Looks again at the lanes that a fence or a full completion queue held back. */
  void releaseHeld() {
    for (Lane lane; (lane = held.poll()) != null; ) {
      home(lane).add(lane);
      touch();
    }
  }

  /** Returns whether work from before a point waits for anything but its receiver. */
  boolean hasReadyBefore(long point) {
    return hasBefore(wantRoom, point) || hasBefore(wantSlot, point) || hasBefore(held, point);
  }

  private static boolean hasBefore(ArrayDeque<Lane> lanes, long point) {
    for (Lane lane : lanes) {
      if (lane.head != null && lane.head.sequence < point) {
        return true;
      }
    }
    return false;
  }

  /** Starts a bounded batch of waiting work, and returns more than 0 if any moved. */
  public int dispatch() {
    dirty = false;
    return wantRoom.isEmpty() && wantSlot.isEmpty()
        ? 0
        : serve(wantRoom, Advance.NO_ROOM) + serve(wantSlot, Advance.NO_SLOT);
  }

  private int serve(ArrayDeque<Lane> lanes, Advance exhausted) {
    int moves = 0;
    for (Lane lane; (lane = lanes.peek()) != null; ) {
      if (moves == TURNS) {
        dirty = true;
        break;
      }
      Advance outcome = Advance.DONE;
      int steps = 0;
      for (Work work;
          outcome == Advance.DONE
              && steps < TURN
              && (work = lane.head) != null
              && !isHeld(work); ) {
        outcome = step(lane, work);
        steps += outcome == Advance.DONE || outcome == Advance.MORE ? 1 : 0;
      }
      if (outcome == exhausted && steps == 0) {
        // It keeps its place, and so is the first to get what comes free.
        break;
      }
      lanes.remove();
      relist(lane, outcome);
      moves += steps > 0 ? 1 : 0;
    }
    return moves;
  }

  private boolean isHeld(Work work) {
    return !work.started
        && !requireNonNull(work.lane).isAwaited()
        && (flow.barriers().holds(work) || !requireNonNull(work.owner).hasRoom());
  }

  private Advance step(Lane lane, Work work) {
    if (!work.started && requireNonNull(work.owner).isCancelled()) {
      remove(lane, work, Work.WITHDRAWN);
      return Advance.DONE;
    }
    Advance outcome = attempt(lane, work);
    if (outcome == Advance.DONE) {
      unlink(lane, work);
    }
    if (!work.started && (outcome == Advance.DONE || work.begun)) {
      markStarted(work);
    } else if (work.linked && work.begun) {
      flow.barriers().cover(work);
    }
    if (outcome == Advance.DONE) {
      issue(work);
    }
    return outcome;
  }

  private void relist(Lane lane, Advance outcome) {
    if (lane.head == null || outcome == Advance.BLOCKED) {
      lane.listed = false;
    } else if (isHeld(lane.head)) {
      held.add(lane);
    } else {
      ArrayDeque<Lane> next =
          outcome == Advance.NO_ROOM
              ? wantRoom
              : outcome == Advance.NO_SLOT ? wantSlot : home(lane);
      next.add(lane);
    }
  }
}
