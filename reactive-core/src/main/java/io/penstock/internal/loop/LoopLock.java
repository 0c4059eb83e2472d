package io.penstock.internal.loop;

import io.penstock.internal.net.Poller;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Says who may run a loop. Its own thread has it at first, and lets go only to sleep.
 *
 * <pre>
 * OWNED   -> FREE      the own thread goes to sleep
 * FREE    -> OWNED     it has woken
 * FREE    -> VISITED   a caller comes
 * VISITED -> FREE      the caller leaves nothing to do
 * VISITED -> OWNED     it leaves work, and wakes the own thread
 * VISITED -> WANTED    the own thread has woken, and waits
 * WANTED  -> OWNED     the caller leaves
 * WANTED  -> AWAITED   the own thread sleeps until then
 * AWAITED -> OWNED     the caller leaves, and wakes it
 * </pre>
 *
 * So no caller can get in between work that was left and the thread that is to do it.
 */
public final class LoopLock {
  private static final int OWNED = 0;
  private static final int FREE = 1;
  private static final int VISITED = 2;
  private static final int WANTED = 3;
  private static final int AWAITED = 4;

  /** Most visits end within so many spins. */
  private static final int SPINS = 4096;

  private final AtomicInteger state = new AtomicInteger(OWNED);

  public LoopLock() {}

  public boolean tryVisit() {
    return state.get() == FREE && state.compareAndSet(FREE, VISITED);
  }

  /** Returns whether the own thread has the loop, or is about to. */
  boolean isClaimed() {
    int now = state.get();
    return now != FREE && now != VISITED;
  }

  /** Ends a visit, and returns whether the caller must wake the own thread's poller. */
  public boolean leave(boolean leavesWork) {
    if (state.compareAndSet(VISITED, leavesWork ? OWNED : FREE)) {
      return leavesWork;
    }
    return state.getAndSet(OWNED) == AWAITED;
  }

  public void release() {
    state.set(FREE);
  }

  /** Takes the loop for its own thread, and returns false if a visit has to end first. */
  public boolean tryAcquire() {
    for (int now; (now = state.get()) != OWNED; ) {
      if (state.compareAndSet(now, now == FREE ? OWNED : WANTED)) {
        return now == FREE;
      }
    }
    return true;
  }

  /**
   * Waits for that visit to end. It sleeps in the poller, where BlockHound does not take that for
   * blocking.
   */
  void awaitVisit(Poller poller) {
    for (int spins = 0; state.get() != OWNED; spins++) {
      if (spins >= SPINS && (state.compareAndSet(WANTED, AWAITED) || state.get() == AWAITED)) {
        poller.awaitWakeUp();
      }
    }
  }
}
