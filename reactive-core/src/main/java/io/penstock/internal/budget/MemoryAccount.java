package io.penstock.internal.budget;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.loop.Line;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.Collected;
import java.lang.ref.WeakReference;

/**
 * What one endpoint holds for its peer. Its progress thread calls the public methods.
 *
 * <p>The budget reaches this, so this must not reach the endpoint: one that has ended with unread
 * messages counts until they are read, or until the collector finds that nobody can read them. Nor
 * may it reach the loop, whose timers and tasks can lead to the endpoint long after it has stopped.
 */
public final class MemoryAccount {

  /** Smaller changes reach the budget once a round, so that a message takes no lock. */
  private static final int MAX_UNPUBLISHED = 64 << 10;

  /** The endpoint, as the last resort sees it. */
  public interface Holder {
    /** Drops all that it holds, and closes if it is open. Called on any thread. */
    void evict(PenstockException cause);
  }

  /** Its share for the requests of the peer's calls. */
  public final EndpointShare requests;

  /** Its share for all else: messages on ids, and replies and items in either direction. */
  public final EndpointShare messages;

  final MemoryBudget budget;
  final NodeMemory node;

  /** The bytes of its handlers' replies that wait to be sent. */
  long queuedReplies;

  /** How many of its calls wait to start. */
  int waitingCalls;

  volatile boolean ended;

  /** Whether the collector has found its endpoint. The budget's lock guards it. */
  boolean forgotten;

  // Whether the last resort has chosen this, and what it counts for there. The guard's lock guards
  // them.
  boolean evicted;
  long onHeap;
  final Line.Place<MemoryAccount> amongHolders = new Line.Place<>(this);

  private final WeakReference<ProgressLoop> loop;
  private final WeakReference<Holder> holder;
  // Made beforehand, so that they need no heap.
  private final Runnable loopTask = this::publishScheduled;
  private final Runnable budgetChange = this::publishShares;

  private boolean scheduled;

  /** The budget's lock guards this. */
  private long held;

  public MemoryAccount(NodeMemory node, ProgressLoop loop, Holder holder) {
    this.node = node;
    this.loop = new WeakReference<>(loop);
    this.holder = new WeakReference<>(holder);
    budget = node.budget;
    requests = new EndpointShare(this, budget.requests);
    messages = new EndpointShare(this, budget.messages);
  }

  /** Counts the endpoint among the budget's peers. Whoever calls this must {@link #end} it. */
  public void begin() {
    budget.peers.incrementAndGet();
  }

  /** Whoever still works with this has the endpoint, and that keeps its loop. */
  ProgressLoop loop() {
    return requireNonNull(loop.get());
  }

  long nanoTime() {
    return loop().nanoTime();
  }

  void startTimer() {
    node.startTimer(loop());
  }

  void publishSoon(long unpublished) {
    if (Math.abs(unpublished) >= MAX_UNPUBLISHED) {
      publish();
    } else if (!scheduled) {
      loop().execute(loopTask);
      scheduled = true;
    }
  }

  private void publishScheduled() {
    scheduled = false;
    publish();
  }

  private void publish() {
    budget.update(budgetChange);
  }

  private void publishShares() {
    requests.publish();
    messages.publish();
  }

  /** Notes that the endpoint has ended. What it still holds counts among the leftovers. */
  public void end() {
    publish();
    Holder endpoint = holder.get();
    budget.update(
        () -> {
          if (!ended) {
            if (endpoint != null && held != 0) {
              Collected.CLEANER.register(endpoint, this::forget);
            }
            ended = true;
            budget.peers.decrementAndGet();
            requests.end();
            messages.end();
          }
        });
  }

  /**
   * A release that was under way, or had yet to be published, may still follow and must not count.
   */
  private void forget() {
    budget.update(
        () -> {
          addHeld(-held);
          forgotten = true;
          requests.forget();
          messages.forget();
          budget.guard.forget(this);
        });
  }

  void evict(PenstockException cause) {
    Holder endpoint = holder.get();
    if (endpoint != null) {
      endpoint.evict(cause);
    }
  }

  void addHeld(long bytes) {
    if (!forgotten) {
      held += bytes;
      node.held += bytes;
    }
  }

  void addHeap(long bytes) {
    if (bytes != 0 && !forgotten) {
      budget.guard.add(this, bytes);
    }
  }
}
