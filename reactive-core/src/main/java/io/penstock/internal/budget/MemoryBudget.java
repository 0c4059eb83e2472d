package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The bytes that peers may make one or more nodes hold. Requests may take half of them, so that the
 * replies which their handlers wait for always have room.
 *
 * <p>This object's lock also guards its pools, shares and reservations, and their nodes' totals.
 * Callbacks run after it is released, because a stopped loop runs its tasks on the caller's thread.
 *
 * <p>A change allocates only before it has changed anything. Endpoints share all this, so unlike
 * their own state it cannot be given up when a full heap has left it half changed.
 */
public final class MemoryBudget {
  /** The budget of all nodes that set none. */
  public static final MemoryBudget SHARED =
      new MemoryBudget(Runtime.getRuntime().maxMemory() / 4, HeapGuard.JVM);

  /** The least that a greeting promises, however many endpoints there are. */
  private static final int MIN_FIRST_CREDIT = 1 << 10;

  final HeapGuard guard;
  final Pool messages;
  final Pool requests;
  final Lapses lapses;

  /** The open endpoints, and the handshakes that have greeted. */
  final AtomicInteger peers = new AtomicInteger();

  private final long limit;

  /** The reservations that were granted or refused under the lock, and have not been told. */
  private final Line<Reservation> decided = new Line<>();

  public MemoryBudget(long limit, HeapGuard guard) {
    this.limit = limit;
    this.guard = guard;
    messages = new Pool(limit);
    requests = new Pool(limit / 2);
    lapses = new Lapses(limit);
    refresh();
  }

  /**
   * Returns the credit that the nth peer starts with. Earlier peers keep theirs, so the sum is
   * harmonic, and an eighth of the budget over n keeps it within the budget for 16,384 of them.
   */
  int firstCredit(int n, int window) {
    return (int) Math.min(window, Math.max(MIN_FIRST_CREDIT, Math.max(limit / 8, window) / n));
  }

  /** Makes a change under the lock, and then grants what fits. */
  void update(Runnable change) {
    Reservation toTell;
    synchronized (this) {
      change.run();
      messages.serve();
      requests.serve();
      toTell = takeDecided();
    }
    for (; toTell != null; toTell = takeDecided()) {
      try {
        toTell.announce();
      } catch (OutOfMemoryError e) {
        // It may be another thread's, which would wait for ever. The next update tells it.
        onDecided(toTell);
        throw e;
      }
    }
    guard.check();
  }

  private synchronized @Nullable Reservation takeDecided() {
    return decided.poll();
  }

  synchronized void onDecided(Reservation reservation) {
    decided.add(reservation.untold);
  }

  /** Works out what each pool has free, after a change to what either has given out. */
  void refresh() {
    long free = limit - messages.taken() - requests.taken();
    messages.free = free;
    requests.free = Math.min(free, requests.size - requests.taken());
  }
}
