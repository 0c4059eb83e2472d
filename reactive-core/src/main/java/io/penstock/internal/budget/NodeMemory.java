package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import io.penstock.internal.loop.ProgressLoop;

/**
 * One node's part of a {@link MemoryBudget}: its totals, its cap on large messages that are on
 * their way in, and its one timer. The budget's lock guards them.
 */
public final class NodeMemory {
  final MemoryBudget budget;
  long held;

  private final long largeMessageMemory;

  /** The messages that have their room in the budget, and wait for the cap, in order. */
  private final Line<Reservation> capped = new Line<>();

  private long filling;

  /** Not the timer's handle, through which the budget would reach the loop. */
  private boolean ticking;

  public NodeMemory(MemoryBudget budget, long largeMessageMemory) {
    this.budget = budget;
    this.largeMessageMemory = largeMessageMemory;
  }

  public long heldBytes() {
    synchronized (budget) {
      return held;
    }
  }

  public long reservedBytes() {
    synchronized (budget) {
      return filling;
    }
  }

  /**
   * Returns the credit that a greeting may promise, at most a window. The handshake counts as a
   * peer until {@link #endHandshake}, so that a crowd which connects at once is seen as one.
   */
  public int beginHandshake(int window) {
    return budget.firstCredit(budget.peers.incrementAndGet(), window);
  }

  public void endHandshake() {
    budget.peers.decrementAndGet();
  }

  boolean canFill(long length) {
    return capped.isEmpty() && length <= largeMessageMemory - filling;
  }

  void fillInTurn(Reservation message) {
    capped.add(message.waits);
    serve();
  }

  void leave(Reservation message) {
    if (capped.remove(message.waits)) {
      serve();
    }
  }

  void addFilling(long bytes) {
    filling += bytes;
    if (bytes < 0) {
      serve();
    }
  }

  private void serve() {
    while (!capped.isEmpty()) {
      Reservation first = capped.first();
      if (first.length > largeMessageMemory - filling) {
        return;
      }
      capped.remove(first.waits);
      first.beginFilling();
    }
  }

  /** Runs the timer on the caller's loop, unless it runs, for as long as anything may lapse. */
  void startTimer(ProgressLoop loop) {
    synchronized (budget) {
      if (!ticking && mayLapse()) {
        loop.repeat(Lapses.TICK_NANOS, () -> tick(loop));
        ticking = true;
      }
    }
  }

  private boolean mayLapse() {
    return budget.lapses.expectsReplies() || budget.requests.hasWaiters();
  }

  private boolean tick(ProgressLoop loop) {
    budget.update(() -> budget.lapses.run(loop.nanoTime(), budget.requests.hasWaiters()));
    synchronized (budget) {
      ticking = mayLapse();
      return ticking;
    }
  }
}
