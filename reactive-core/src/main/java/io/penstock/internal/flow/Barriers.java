package io.penstock.internal.flow;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Promise;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Flushes and fences: points in the order of work, passed when all before them has reached the
 * peer.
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

  /** The work between two barriers that the second must wait for. */
  static final class Epoch {
    int unfinished;
    long end;
    boolean fence;
    final Set<Promise<Void>> flushes = new LinkedHashSet<>(2);
  }

  private static final long OPEN = Long.MAX_VALUE;

  private final Flow flow;
  private final Confirmer confirmer;
  private final ArrayDeque<Epoch> closed = new ArrayDeque<>();
  private final ArrayDeque<Epoch> fences = new ArrayDeque<>();
  private Epoch current = new Epoch();
  private long gate = OPEN;
  private boolean asking;

  Barriers(Flow flow, Confirmer confirmer) {
    this.flow = flow;
    this.confirmer = confirmer;
  }

  boolean isFenced() {
    return gate != OPEN;
  }

  boolean holds(Work work) {
    return work.sequence >= gate;
  }

  /** Has every barrier after this work wait for its end, even while its lane is blocked. */
  void cover(Work work) {
    if (work.epoch == null) {
      Epoch epoch = current;
      if (!closed.isEmpty() && work.sequence < closed.getLast().end) {
        epoch =
            closed.stream()
                .filter(earlier -> work.sequence < earlier.end)
                .findFirst()
                .orElseThrow();
      }
      work.epoch = epoch;
      epoch.unfinished++;
    }
  }

  /** Holds back all later work until the earlier has reached the peer. */
  void fence() {
    Epoch last = fences.peekLast();
    // Behind a fence every message is numbered work, so an unchanged number means nothing new.
    if (last == null || last.end != flow.arbiter().sequence()) {
      Epoch epoch = close();
      epoch.fence = true;
      fences.add(epoch);
      gate = Math.min(gate, epoch.end);
      advance();
    }
  }

  public Mono<Void> flush() {
    return Cold.mono(
        subscriber ->
            new Promise<Void>(flow.loop(), subscriber) {
              private @Nullable Epoch epoch;

              @Override
              protected void start() {
                try {
                  flow.lifetime().checkOpen();
                  epoch = close();
                  epoch.flushes.add(this);
                  advance();
                } catch (PenstockException e) {
                  settle(null, e);
                }
              }

              @Override
              protected void stop() {
                if (epoch != null) {
                  epoch.flushes.remove(this);
                }
              }
            }.open(flow.isDirect()));
  }

  private Epoch close() {
    int limit = flow.limits().maxPendingOperations();
    if (closed.size() > limit) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          "more than "
              + limit
              + " flushes and fences wait for the peer; wait for earlier ones, or raise maxPendingOperations");
    }
    flow.run().settle();
    Epoch epoch = current;
    epoch.end = flow.arbiter().sequence();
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
    return first != null && first.unfinished == 0 && !flow.arbiter().hasReadyBefore(first.end);
  }

  /** Takes the peer's answer. */
  public void confirmed() {
    if (asking) {
      asking = false;
      // What started since the question had no credit when the barrier was due, and need not hold
      // it.
      pass();
    }
  }

  private void pass() {
    Epoch epoch = closed.remove();
    epoch.flushes.forEach(flush -> flush.settle(null, null));
    if (epoch.fence) {
      fences.remove();
      gate = fences.isEmpty() ? OPEN : fences.getFirst().end;
      flow.arbiter().releaseHeld();
      flow.wake();
    }
  }

  public boolean isEmpty() {
    return closed.isEmpty();
  }

  void failAll(PenstockException cause) {
    closed.forEach(epoch -> epoch.flushes.forEach(flush -> flush.settle(null, cause)));
    closed.clear();
    fences.clear();
    asking = false;
  }
}
