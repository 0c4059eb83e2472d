package io.penstock.internal.budget;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.loop.ProgressLoop;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one endpoint holds for its peer, and has promised it beyond the credit in the handshake. Its
 * progress thread calls the public methods.
 *
 * <p>The budget reaches this, so this must not reach the endpoint: one that has ended with unread
 * messages counts until they are read, or until the collector finds that nobody can read them. Nor
 * may it reach the loop, whose timers and tasks can lead to the endpoint long after it has stopped.
 */
public final class MemoryAccount {
  private static final Cleaner CLEANER = Cleaner.create();

  /** Smaller changes reach the budget once a round, so that a message takes no lock. */
  private static final int MAX_UNPUBLISHED = 64 << 10;

  /** The endpoint, as the last resort sees it. */
  public interface Holder {
    /** Drops all that it holds, and closes if it is open. Called on any thread. */
    void evict(PenstockException cause);
  }

  final MemoryBudget budget;
  final NodeMemory node;
  final UnansweredRequests.Silence silence = new UnansweredRequests.Silence();
  private final WeakReference<ProgressLoop> loop;
  private final WeakReference<Holder> holder;
  private final Runnable publisher = this::publishScheduled;
  private boolean scheduled;
  private long unpublished;
  private long unpublishedRequests;
  private boolean watching;

  // The budget's lock guards all that follows. The volatile fields are also read without it.
  private final Set<Reservation> waitingMessages = new LinkedHashSet<>();
  private final Set<Reservation> waitingRequests = new LinkedHashSet<>();
  private long held;
  private volatile long taken;
  private volatile long requests;
  volatile boolean ended;
  private boolean forgotten;
  long reserved;
  long filling;

  /** How many large messages, and requests, are on their way that are next in their lanes. */
  int fillingMessages;

  int fillingRequests;

  /** How many large requests take room, inside the budget or outside. */
  int countedRequests;

  /** The large requests in its share whose replies have yet to leave, and since when, in order. */
  final Map<Reservation, Long> answered = new LinkedHashMap<>();

  /** Whether the last resort has chosen this. The guard's lock guards it. */
  boolean evicted;

  public MemoryAccount(NodeMemory node, ProgressLoop loop, Holder holder) {
    this.node = node;
    this.loop = new WeakReference<>(loop);
    this.holder = new WeakReference<>(holder);
    budget = node.budget;
  }

  /** Whoever still works with this has the endpoint, and that keeps its loop. */
  private ProgressLoop loop() {
    return requireNonNull(loop.get());
  }

  /**
   * Counts bytes on the heap that came on credit or wait to be sent; a negative number frees them.
   */
  public void hold(long bytes) {
    unpublished += bytes;
    if (Math.abs(unpublished) >= MAX_UNPUBLISHED) {
      publish();
    } else if (!scheduled) {
      loop().execute(publisher);
      scheduled = true;
    }
  }

  /** Like {@link #hold}, for a request that a handler has. */
  public void holdRequest(long bytes) {
    unpublishedRequests += bytes;
    hold(bytes);
  }

  private void publishScheduled() {
    scheduled = false;
    publish();
  }

  private void publish() {
    long bytes = unpublished;
    long requestBytes = unpublishedRequests;
    if (bytes != 0 || requestBytes != 0) {
      unpublished = 0;
      unpublishedRequests = 0;
      budget.update(
          () -> {
            addHeld(bytes);
            addHeap(bytes);
            add(bytes, requestBytes);
          });
    }
  }

  /** Reserves as much of a window's growth as the share allows, and returns how much that is. */
  public int reserveGrowth(int wanted, boolean forRequests) {
    synchronized (budget) {
      int growth = (int) Math.max(0, Math.min(wanted, budget.roomForGrowth(this, forRequests)));
      add(growth, forRequests ? growth : 0);
      return growth;
    }
  }

  public void releaseGrowth(int bytes, boolean forRequests) {
    budget.update(() -> add(-bytes, forRequests ? -bytes : 0));
  }

  /**
   * Returns whether this takes more than it leaves, as every account that takes anything does once
   * the budget is full.
   */
  boolean exceedsShare() {
    return taken > budget.free();
  }

  /** Returns whether the budget is full, with all that this takes counted. */
  boolean fillsBudget() {
    return budget.isFullWith(taken);
  }

  /**
   * Returns whether windows should shrink. It lies well beyond the share, so that they do not
   * swing.
   */
  public boolean shouldShrink(boolean forRequests) {
    return 2 * taken > 3 * budget.free()
        || (forRequests && 2 * requests > 3 * budget.freeForRequests());
  }

  /**
   * Asks for the room of a lane's next message. {@code onGranted} runs on any thread, perhaps
   * within this call.
   */
  public Reservation reserve(int length, boolean request, boolean onHeap, Runnable onGranted) {
    Reservation reservation = new Reservation(this, length, request, true, onHeap, onGranted);
    budget.update(() -> budget.enqueue(reservation));
    if (!reservation.isGranted() && !watching) {
      watch();
    }
    return reservation;
  }

  /**
   * Returns the room for a message that others of its lane come before, or null. Those never wait.
   */
  public @Nullable Reservation tryReserveAhead(int length, boolean onHeap) {
    Reservation reservation = new Reservation(this, length, false, false, onHeap, null);
    budget.update(
        () -> {
          if (waitingMessages.isEmpty()) {
            budget.tryGrant(reservation);
          }
        });
    return reservation.isGranted() ? reservation : null;
  }

  /** Counts a large message that is on the heap already. */
  public Reservation reserveArrived(int length) {
    Reservation reservation = new Reservation(this, length, false, false, true, null);
    budget.update(() -> reservation.grant(true));
    return reservation;
  }

  /**
   * For as long as anything of this account waits, has the budget look for waits that would not
   * end.
   */
  private void watch() {
    synchronized (budget) {
      watching = isWaiting();
    }
    if (watching) {
      loop()
          .schedule(
              UnansweredRequests.PACE_NANOS,
              () -> {
                budget.relieve(nanoTime());
                watch();
              });
    }
  }

  /** Notes that the endpoint has ended. What it still holds counts among the leftovers. */
  public void end() {
    publish();
    budget.update(
        () -> {
          budget.count(this, -1);
          ended = true;
          budget.count(this, 1);
        });
    Holder endpoint = holder.get();
    if (endpoint != null && holdsAnything()) {
      CLEANER.register(endpoint, this::forget);
    }
  }

  private boolean holdsAnything() {
    synchronized (budget) {
      return held != 0;
    }
  }

  private void forget() {
    budget.update(
        () -> {
          addHeld(-held);
          add(-taken, -requests);
          forgotten = true;
          budget.guard.forget(this);
        });
  }

  void evict(PenstockException cause) {
    Holder endpoint = holder.get();
    if (endpoint != null) {
      endpoint.evict(cause);
    }
  }

  void add(long bytes, long requestBytes) {
    if (!forgotten) {
      budget.add(this, bytes, requestBytes);
    }
  }

  void addHeld(long bytes) {
    if (!forgotten) {
      held += bytes;
      node.held += bytes;
    }
  }

  void addHeap(long bytes) {
    if (!forgotten) {
      budget.guard.add(this, bytes);
    }
  }

  long taken() {
    return taken;
  }

  long requests() {
    return requests;
  }

  void setTaken(long bytes, long requestBytes) {
    taken = bytes;
    requests = requestBytes;
  }

  Set<Reservation> waiting(boolean forRequests) {
    return forRequests ? waitingRequests : waitingMessages;
  }

  boolean isWaiting() {
    return !waitingMessages.isEmpty() || !waitingRequests.isEmpty();
  }

  long nanoTime() {
    return loop().nanoTime();
  }
}
