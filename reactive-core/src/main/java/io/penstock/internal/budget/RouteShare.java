package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one route or message id of one endpoint has under way, and its reservations that wait, in
 * their order. Its progress thread calls the public methods.
 */
public final class RouteShare {
  private record Oversized(Object key) {
    @Override
    public String toString() {
      return key.toString();
    }
  }

  final EndpointShare endpoint;
  final Object key;
  final Overdraft overdraft;
  final Line.Place<RouteShare> forEndpoint = new Line.Place<>(this);
  final Line.Place<RouteShare> forOverdraft = new Line.Place<>(this);
  private final MemoryBudget budget;

  /** Its calls whose handlers have not started, oldest first. Only the first asks for room. */
  final Set<ExpectedReplies> calls = new LinkedHashSet<>(2);

  /** Its replies that wait to be sent. Only the progress thread writes this. */
  private volatile long queued;

  // The budget's lock guards these. What is volatile is also read without it.
  private final Line<Reservation> waiting = new Line<>();
  private volatile long firstLength = -1;
  private volatile long reserved;

  RouteShare(EndpointShare endpoint, Object key) {
    this.endpoint = endpoint;
    this.key = key;
    budget = endpoint.account.budget;
    overdraft = key instanceof ReplyHistory ? endpoint.pool.forReplies : endpoint.pool.forMessages;
  }

  /**
   * Asks for the room of a message. {@code onDecided} runs on any thread, perhaps within this call.
   */
  public Reservation reserve(int length, boolean onHeap, Runnable onDecided) {
    // One that only an overdraft can hold waits apart, or it would hold up those that fit.
    RouteShare line = 2L * length > endpoint.pool.size ? endpoint.route(new Oversized(key)) : this;
    return line.join(Reservation.ofMessage(line, length, onHeap, onDecided));
  }

  /** Returns the room of a message if it fits now and passes none of its endpoint's, or null. */
  public @Nullable Reservation tryReserve(int length, boolean onHeap) {
    Reservation room = Reservation.ofMessage(this, length, onHeap, null);
    ask(
        room,
        () -> {
          if (endpoint.next == null
              && need(length) <= endpoint.pool.free
              && endpoint.account.node.canFill(length)) {
            room.admit(false);
          }
        });
    return room.isGranted() ? room : null;
  }

  /** Counts a large message that is on the heap already. */
  public Reservation reserveArrived(int length) {
    Reservation room = Reservation.ofMessage(this, length, true, null);
    ask(room, room::park);
    return room;
  }

  Reservation join(Reservation reservation) {
    ask(
        reservation,
        () -> {
          waiting.add(reservation.waits);
          onLineChanged();
        });
    return reservation;
  }

  /** Makes the first change for a reservation. If that throws, nobody has it, so it is released. */
  private void ask(Reservation reservation, Runnable change) {
    try {
      budget.update(change);
      if (firstLength >= 0) {
        endpoint.account.startTimer();
      }
    } catch (OutOfMemoryError e) {
      synchronized (budget) {
        reservation.releaseLocked();
      }
      throw e;
    }
  }

  void leave(Reservation reservation) {
    if (waiting.remove(reservation.waits)) {
      onLineChanged();
    }
  }

  /** Ends this route's turn. */
  Reservation takeFirst() {
    Reservation first = waiting.first();
    endpoint.setWaiting(this, false);
    leave(first);
    return first;
  }

  private void onLineChanged() {
    firstLength = waiting.isEmpty() ? -1 : waiting.first().length;
    endpoint.setWaiting(this, !waiting.isEmpty());
    checkOverdraft();
  }

  void checkOverdraft() {
    overdraft.setEligible(this, !waiting.isEmpty() && reserved + queued == 0);
  }

  /** Returns what the pool must have free for the first reservation that waits. */
  long need() {
    return need(firstLength);
  }

  /**
   * A grant must leave its own length free, and what its endpoint and its route have already. So no
   * endpoint takes all of the pool, and no route all of its endpoint's part.
   */
  private long need(long length) {
    return endpoint.taken() + reserved + queued + 2 * length;
  }

  /** Returns about the most that would be granted now without a wait. Any thread may call this. */
  long grantableBytes() {
    return firstLength >= 0 ? 0 : Math.max(0, endpoint.pool.free - need(0)) / 2;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
  void add(long bytes) {
    reserved += bytes;
    onLineChanged();
  }

  long queued() {
    return queued;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the progress thread writes it.
  void queue(long bytes) {
    queued += bytes;
    endpoint.queue(bytes);
  }
}
