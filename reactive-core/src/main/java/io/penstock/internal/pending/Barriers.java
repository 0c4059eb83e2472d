package io.penstock.internal.pending;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Flushes and fences: points in the order of operations, passed when all before them has reached
 * the peer.
 */
public final class Barriers {
  /** Learns from the peer that messages have reached it. */
  public interface Confirmer {
    /**
     * Returns true if all messages sent so far are known to be there; else asks, for {@link
     * #confirmed}.
     */
    boolean confirm();
  }

  /** The operations between two barriers that the second must wait for. */
  static final class Epoch {
    int unfinished;
    long end;
    boolean fence;

    /** Hears that it has passed, or why it never will. It must run no user code. */
    Consumer<@Nullable PenstockException> flush = error -> {};
  }

  private static final long OPEN = Long.MAX_VALUE;

  private final SendScheduler scheduler;
  private final int limit;
  private final Confirmer confirmer;
  private final ArrayDeque<Epoch> closed = new ArrayDeque<>(0);
  private final ArrayDeque<Epoch> fences = new ArrayDeque<>(0);
  private Epoch current = new Epoch();

  /** The first sequence number that the oldest fence holds back. */
  private long gate = OPEN;

  private boolean asking;

  Barriers(SendScheduler scheduler, int limit, Confirmer confirmer) {
    this.scheduler = scheduler;
    this.limit = limit;
    this.confirmer = confirmer;
  }

  public boolean isFenced() {
    return gate != OPEN;
  }

  boolean holds(InFlightOperation op) {
    return op.sequence >= gate;
  }

  /** Has every barrier after this operation wait for its end, even while its lane is blocked. */
  void cover(InFlightOperation op) {
    if (op.epoch == null) {
      Epoch epoch = current;
      if (!closed.isEmpty() && op.sequence < closed.getLast().end) {
        epoch =
            closed.stream().filter(earlier -> op.sequence < earlier.end).findFirst().orElseThrow();
      }
      op.epoch = epoch;
      epoch.unfinished++;
    }
  }

  /** Holds back all later work until the earlier has reached the peer. */
  void fence() {
    Epoch last = fences.peekLast();
    // Behind a fence every message is numbered work, so an unchanged number means nothing new.
    if (last == null || last.end != scheduler.sequence()) {
      Epoch epoch = close();
      epoch.fence = true;
      fences.add(epoch);
      gate = Math.min(gate, epoch.end);
      advance();
    }
  }

  /** Tells a waiter once all earlier operations have reached the peer, or throws. */
  void flush(Consumer<@Nullable PenstockException> waiter) {
    close().flush = waiter;
    advance();
  }

  private Epoch close() {
    if (closed.size() > limit) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          "more than "
              + limit
              + " flushes and fences wait for the peer; wait for earlier ones, or raise maxPendingOperations");
    }

    scheduler.endRun();
    Epoch epoch = current;
    epoch.end = scheduler.sequence();
    closed.add(epoch);
    current = new Epoch();
    return epoch;
  }

  /** Passes the barriers that nothing is in the way of any more. */
  public void advance() {
    while (!asking && isFirstDrained()) {
      if (confirmer.confirm()) {
        pass();
      } else {
        asking = true;
      }
    }
  }

  private boolean isFirstDrained() {
    Epoch first = closed.peek();
    return first != null && first.unfinished == 0 && !scheduler.hasReadyBefore(first.end);
  }

  /** Takes the peer's answer. */
  public void confirmed() {
    if (asking) {
      asking = false;
      // What started since the question had no credit when the barrier was due, so need not hold
      // it.
      pass();
    }
  }

  private void pass() {
    Epoch epoch = closed.remove();
    epoch.flush.accept(null);
    if (epoch.fence) {
      fences.remove();
      gate = fences.isEmpty() ? OPEN : fences.getFirst().end;
      scheduler.releaseHeld();
    }
  }

  public boolean isEmpty() {
    return closed.isEmpty();
  }

  void failAll(PenstockException cause) {
    closed.forEach(epoch -> epoch.flush.accept(cause));
    closed.clear();
    fences.clear();
    asking = false;
  }
}
