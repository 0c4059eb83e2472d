package io.penstock.internal.budget;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The bytes that peers may make one or more nodes hold, and the line in which endpoints wait for
 * them.
 *
 * <p>An endpoint may take up to half of the room that the others leave. Requests get that share of
 * a second room, which is half of the first. Nobody waits behind an endpoint that is not served,
 * and one message and one request at a time may come outside the budget, so waiting always ends
 * unless the holder of that place has stopped.
 *
 * <p>This object's lock also guards its accounts, their reservations and their nodes' totals.
 * Callbacks run after it is released, because a stopped loop runs its tasks on the caller's thread.
 */
public final class MemoryBudget {
  /** The budget of all nodes that set none. */
  public static final MemoryBudget SHARED =
      new MemoryBudget(Runtime.getRuntime().maxMemory() / 4, HeapGuard.JVM);

  final HeapGuard guard;
  final UnansweredRequests unanswered = new UnansweredRequests();
  private final long limit;

  /** The accounts that have reservations waiting, next turn first. */
  private final Set<MemoryAccount> turns = new LinkedHashSet<>();

  // Credit that was promised can exceed any share. So each endpoint, and all ended ones together,
  // count for half of a room at most, and cannot fill it alone.
  private long taken;
  private long requests;
  private long leftovers;

  private volatile long free;
  private volatile long freeForRequests;
  private boolean messageOutside;
  private boolean requestOutside;

  public MemoryBudget(long limit, HeapGuard guard) {
    this.limit = limit;
    this.guard = guard;
    refresh();
  }

  long free() {
    return free;
  }

  long freeForRequests() {
    return freeForRequests;
  }

  /** Makes a change under the lock, and then grants what fits. */
  void update(Runnable change) {
    List<Reservation> granted;
    synchronized (this) {
      change.run();
      granted = turns.isEmpty() ? List.of() : serve();
    }
    granted.forEach(Reservation::announce);
    guard.check();
  }

  /** Adds to what an account takes in all, and of that for requests. */
  void add(MemoryAccount account, long bytes, long requestBytes) {
    count(account, -1);
    account.setTaken(account.taken() + bytes, account.requests() + requestBytes);
    count(account, 1);
  }

  /** Adds an account to the totals, or with a sign of -1 takes it out. */
  void count(MemoryAccount account, int sign) {
    if (account.ended) {
      leftovers += sign * account.taken();
    } else {
      taken += sign * Math.min(account.taken(), limit / 2);
      requests += sign * Math.min(account.requests(), limit / 4);
    }
    if (sign > 0) {
      refresh();
    }
  }

  private void refresh() {
    free = limit - taken - Math.min(leftovers, limit / 2);
    freeForRequests = limit / 2 - requests;
  }

  /** Returns the most that an account may take now: it must leave as much as it then has. */
  private long share(MemoryAccount account, boolean forRequests) {
    long share = (free - account.taken()) / 2;
    return forRequests ? Math.min(share, (freeForRequests - account.requests()) / 2) : share;
  }

  /**
   * Returns the most by which an account's windows may grow. A quarter of each room is kept for
   * grants.
   */
  long roomForGrowth(MemoryAccount account, boolean forRequests) {
    long room = Math.min(share(account, forRequests), free - limit / 4);
    return forRequests ? Math.min(room, freeForRequests - limit / 8) : room;
  }

  void setOutside(boolean request, boolean occupied) {
    if (request) {
      requestOutside = occupied;
    } else {
      messageOutside = occupied;
    }
  }

  void enqueue(Reservation reservation) {
    reservation.account.waiting(reservation.request).add(reservation);
    turns.add(reservation.account);
  }

  /**
   * Gives each waiting account one grant in each pass, and moves those that got one to the back.
   */
  private List<Reservation> serve() {
    List<Reservation> granted = new ArrayList<>();
    for (int before = -1; before < granted.size(); ) {
      before = granted.size();
      for (MemoryAccount account : List.copyOf(turns)) {
        boolean served =
            serveFirst(account.waiting(false), granted)
                || serveFirst(account.waiting(true), granted);
        if (served || !account.isWaiting()) {
          turns.remove(account);
        }
        if (served && account.isWaiting()) {
          turns.add(account);
        }
      }
    }
    return granted;
  }

  private boolean serveFirst(Set<Reservation> line, List<Reservation> granted) {
    Reservation first = line.isEmpty() ? null : line.iterator().next();
    if (first == null || !tryGrant(first)) {
      return false;
    }
    line.remove(first);
    return granted.add(first);
  }

  boolean tryGrant(Reservation reservation) {
    MemoryAccount account = reservation.account;
    if (!account.node.hasRoom(reservation)) {
      return false;
    }
    boolean inside = reservation.length <= share(account, reservation.request);
    // An endpoint that has something under way waits for that, and leaves the place to others.
    boolean outside =
        reservation.next
            && (reservation.request
                ? !requestOutside && account.countedRequests == 0
                : !messageOutside && account.fillingMessages == 0);
    if (inside || outside) {
      reservation.grant(inside);
    }
    return inside || outside;
  }

  /** Stops counting one request, if others have waited behind it for too long. */
  void relieve(long nowNanos) {
    update(
        () -> {
          for (MemoryAccount account : turns) {
            Set<Reservation> line = account.waiting(true);
            if (!line.isEmpty()
                && unanswered.excuseOne(
                    account,
                    line.iterator().next().length <= freeForRequests / 2,
                    nowNanos,
                    limit)) {
              return;
            }
          }
        });
  }
}
