package io.penstock.internal.pending;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.loop.Line;
import io.penstock.internal.pending.SendLane.Advance;
import io.penstock.internal.reactor.LatestValue;
import java.util.ArrayDeque;
import reactor.core.publisher.Flux;

/**
 * The pending queue. Work that meets {@code NO_RESOURCE} waits in its lane, first in, first out,
 * and lanes take turns when room comes free.
 */
public final class SendScheduler {
  /** How many operations a lane may start in one turn. */
  private static final int STEPS_IN_A_ROW = 64;

  /** How many turns one dispatch gives out of each queue, before other endpoints get theirs. */
  private static final int TURNS = 16;

  private final QueueLimits limits;
  private final EndpointContext context;
  private final Barriers barriers;
  private final LatestValue depthGauge;
  // A lane with operations is in one of the next three queues, unless it is blocked on its own.
  // Packets and the send queue fill separately, so each has its own line.
  private final ArrayDeque<SendLane> wantRoom = new ArrayDeque<>(0);
  private final ArrayDeque<SendLane> wantSlot = new ArrayDeque<>(0);

  /** Lanes whose first operation is behind a fence, or belongs to a full completion queue. */
  private final ArrayDeque<SendLane> held = new ArrayDeque<>(0);

  private final Line<SendLane> occupied = new Line<>();
  private long sequence;
  private int depth;
  private final PendingBytes bytes = new PendingBytes();
  private boolean dirty;
  int unfinished;

  SendScheduler(EndpointContext context, QueueLimits limits, Barriers.Confirmer confirmer) {
    this.context = context;
    this.limits = limits;
    barriers = new Barriers(this, limits.maxPendingOperations(), confirmer);
    depthGauge = new LatestValue(context.loop, () -> depth, -1);
  }

  /** Returns the flushes and fences, which are points in this scheduler's order. */
  public Barriers barriers() {
    return barriers;
  }

  /** Returns how many operations wait. */
  public int depth() {
    return depth;
  }

  Flux<Integer> depths() {
    return depthGauge.values().map(Long::intValue);
  }

  /** Returns the number that the next operation gets. */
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

  /** Throws if so much waits that no further source should be asked for items. */
  public void checkRoomForSource() {
    limits.checkPending(depth > Handoff.LEAST_OPERATIONS ? depth : 0, bytes.total());
  }

  /** Returns whether an operation would start at once. */
  public boolean accepts(SendLane lane, InFlightOperation op) {
    return lane.isClear() && lane.accepts(op);
  }

  /** Starts an operation, or queues it after {@code NO_RESOURCE}. Its owner hears how it ends. */
  public void post(SendLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    Advance outcome = attemptNew(lane, op, owner);
    if (outcome != Advance.DONE) {
      if (!op.isBegun()) {
        context.counters.countNoResource();
      }
      queue(lane, op, outcome, op.isBegun());
    }
  }

  /** Starts an operation that the lane {@link #accepts}; from now on it cannot be withdrawn. */
  void start(SendLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    Advance outcome = attemptNew(lane, op, owner);
    if (outcome != Advance.DONE) {
      queue(lane, op, outcome, true);
    }
  }

  /** Queues an operation without an attempt to start it. */
  void add(SendLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    admit(lane, op, owner);
    queue(lane, op, Advance.MORE, false);
  }

  /** Keeps later messages out of the open run, where they would overtake what is admitted now. */
  void endRun() {
    context.writer.endRun();
  }

  private void admit(SendLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    endRun();
    op.owner = owner;
    op.lane = lane;
    op.sequence = sequence++;
    unfinished++;
    if (lane.isOneSided()) {
      barriers.cover(op);
    }
    lane.onAdmitted(op);
  }

  private Advance attemptNew(SendLane lane, InFlightOperation op, InFlightOperation.Owner owner) {
    admit(lane, op, owner);
    Advance outcome = lane.isClear() ? attempt(lane, op) : Advance.MORE;
    if (outcome == Advance.DONE) {
      markStarted(op);
      issue(op);
    }
    return outcome;
  }

  private void issue(InFlightOperation op) {
    if (op.hasSegments()) {
      barriers.cover(op);
    }
    op.leaveLane();
  }

  private Advance attempt(SendLane lane, InFlightOperation op) {
    try {
      return lane.advance(op);
    } catch (Throwable e) {
      context.loop.recovery().awaitHeap(e);
      op.failWith(e);
      lane.onWithdrawn(op);
      return Advance.DONE;
    }
  }

  private void queue(SendLane lane, InFlightOperation op, Advance outcome, boolean started) {
    boolean first = lane.head == null;
    link(lane, op);
    try {
      if (!started && !op.requested) {
        limits.checkPending(depth, bytes.totalFor(op) + context.writer.backlogBytes());
      }
      // The caller may reuse its value once this returns, so an operation that waits keeps a copy.
      op.data().materialize(context.encoders);
    } catch (PenstockException e) {
      withdraw(op, e);
      return;
    }
    if (started) {
      markStarted(op);
      coverIfBegun(op);
    }
    lane.onQueued(op);
    if (first && outcome != Advance.BLOCKED) {
      resume(lane);
    }
  }

  private void link(SendLane lane, InFlightOperation op) {
    InFlightOperation last = lane.tail;
    op.previous = last;
    lane.tail = op;
    lane.queued++;
    if (last == null) {
      lane.head = op;
      occupied.add(lane.place);
    } else {
      last.next = op;
    }
    op.enter(InFlightOperation.State.QUEUED);
    changeDepth(1);
    bytes.add(op);
  }

  private void unlink(SendLane lane, InFlightOperation op) {
    if (op.previous == null) {
      lane.head = op.next;
    } else {
      op.previous.next = op.next;
    }
    if (op.next == null) {
      lane.tail = op.previous;
    } else {
      op.next.previous = op.previous;
    }
    op.previous = null;
    op.next = null;
    lane.queued--;

    bytes.remove(op);
    if (op.is(InFlightOperation.State.QUEUED)) {
      changeDepth(-1);
    }
    if (lane.head == null && lane.isTransient()) {
      occupied.remove(lane.place);
    }
  }

  private void changeDepth(int change) {
    depth += change;
    depthGauge.changed();
  }

  private void markStarted(InFlightOperation op) {
    if (op.is(InFlightOperation.State.QUEUED)) {
      changeDepth(-1);
    }
    op.enter(InFlightOperation.State.STARTED);
    requireNonNull(op.owner).onStarted(op);
  }

  /** Ends an operation with an error if it is still queued, and returns whether it was. */
  public boolean withdraw(InFlightOperation op, PenstockException cause) {
    if (!op.is(InFlightOperation.State.QUEUED)) {
      return false;
    }
    remove(requireNonNull(op.lane), op, cause);
    return true;
  }

  private void remove(SendLane lane, InFlightOperation op, PenstockException cause) {
    boolean first = lane.head == op;
    unlink(lane, op);
    op.fail(cause);
    try {
      lane.onWithdrawn(op);
      if (first) {
        // What held this operation back need not hold the next.
        releaseHeld();
        resume(lane);
      }
    } finally {
      // Also on a full heap: out of its lane, nobody would find it again.
      op.leaveLane();
    }
    context.owner.wake();
  }

  void withdrawAll(SendLane lane, PenstockException cause) {
    // Withdrawing clears the links, and the owner may recycle the record.
    for (InFlightOperation op = lane.head, next; op != null; op = next) {
      next = op.next;
      withdraw(op, cause);
    }
  }

  /** Fails all work of which nothing is on its way, even a large message that tryPost accepted. */
  void withdrawAll(PenstockException cause) {
    for (SendLane lane : occupied.stream().toList()) {
      withdrawAll(lane, cause);
      if (lane.head != null && !lane.head.isBegun()) {
        remove(lane, lane.head, cause);
      }
    }
  }

  /** Fails all work in all lanes, for an endpoint that has ended. */
  void failAll(PenstockException cause) {
    for (SendLane lane : occupied.stream().toList()) {
      for (InFlightOperation op; (op = lane.head) != null; ) {
        remove(lane, op, cause);
      }
    }
    wantRoom.clear();
    wantSlot.clear();
    held.clear();
    depthGauge.end();
  }

  void resume(SendLane lane) {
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
    context.owner.wake();
  }

  private ArrayDeque<SendLane> home(SendLane lane) {
    return lane.isOneSided() ? wantSlot : wantRoom;
  }

  /** Looks again at the lanes that a fence or a full completion queue held back. */
  void releaseHeld() {
    for (SendLane lane; (lane = held.poll()) != null; ) {
      home(lane).add(lane);
      dirty = true;
    }
    // Also with none held: whoever waits in whenReady is told from a round.
    context.owner.wake();
  }

  /** Returns whether an operation from before a point waits for anything but its receiver. */
  boolean hasReadyBefore(long point) {
    return hasBefore(wantRoom, point) || hasBefore(wantSlot, point) || hasBefore(held, point);
  }

  private static boolean hasBefore(ArrayDeque<SendLane> lanes, long point) {
    for (SendLane lane : lanes) {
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

  private int serve(ArrayDeque<SendLane> lanes, Advance exhausted) {
    int moves = 0;
    for (SendLane lane; (lane = lanes.peek()) != null; ) {
      if (moves == TURNS) {
        dirty = true;
        break;
      }
      Advance outcome = Advance.DONE;
      int steps = 0;
      for (InFlightOperation op;
          outcome == Advance.DONE
              && steps < STEPS_IN_A_ROW
              && (op = lane.head) != null
              && !isHeld(op); ) {
        outcome = step(lane, op);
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

  private boolean isHeld(InFlightOperation op) {
    return !op.hasStarted()
        && !requireNonNull(op.lane).isAwaited()
        && (barriers.holds(op) || !requireNonNull(op.owner).hasRoom());
  }

  private Advance step(SendLane lane, InFlightOperation op) {
    if (!op.hasStarted() && requireNonNull(op.owner).isCancelled()) {
      remove(lane, op, InFlightOperation.WITHDRAWN);
      return Advance.DONE;
    }
    Advance outcome = attempt(lane, op);
    if (!op.hasStarted() && (outcome == Advance.DONE || op.isBegun())) {
      markStarted(op);
    }
    if (outcome == Advance.DONE) {
      unlink(lane, op);
      issue(op);
    } else {
      coverIfBegun(op);
    }
    return outcome;
  }

  /** A message that is partly on its way has credit, so a flush must wait for the rest of it. */
  private void coverIfBegun(InFlightOperation op) {
    if (op.isBegun()) {
      barriers.cover(op);
    }
  }

  private void relist(SendLane lane, Advance outcome) {
    if (lane.head == null || outcome == Advance.BLOCKED) {
      lane.listed = false;
    } else if (isHeld(lane.head)) {
      held.add(lane);
    } else {
      ArrayDeque<SendLane> next =
          outcome == Advance.NO_ROOM
              ? wantRoom
              : outcome == Advance.NO_SLOT ? wantSlot : home(lane);
      next.add(lane);
    }
  }
}
