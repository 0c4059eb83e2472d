package io.penstock.internal.budget;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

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
  /**
   * How far into an account's line a grant is looked for, past those that can only come outside.
   */
  private static final int MAX_PASSED = 64;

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
  private @Nullable Reservation messageOutside;
  private @Nullable Reservation requestOutside;

  public MemoryBudget(long limit, HeapGuard guard) {
    this.limit = limit;
    this.guard = guard;
    refresh();
  }

  long free() {
    return free;
  }

  boolean isFullWith(long takenByOne) {
    return free <= Math.max(0, takenByOne - limit / 2);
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

  void setOutside(boolean request, @Nullable Reservation holder) {
    if (request) {
      requestOutside = holder;
    } else {
      messageOutside = holder;
    }
  }

  void enqueue(Reservation reservation) {
    reservation.account.waiting(reservation.request).add(reservation);
    turns.add(reservation.account);
    reservation.account.node.onWaiting(reservation);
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
    Iterator<Reservation> each = line.iterator();
    for (int passed = 0; passed < MAX_PASSED && each.hasNext(); passed++) {
      Reservation next = each.next();
      if (tryGrant(next)) {
        each.remove();
        return granted.add(next);
      }
      if (!fitsNoShare(next)) {
        break;
      }
    }
    return false;
  }

  private boolean fitsNoShare(Reservation reservation) {
    return reservation.length > limit / (reservation.request ? 4 : 2);
  }

  boolean tryGrant(Reservation reservation) {
    if (!reservation.account.node.hasRoom(reservation) || !admits(reservation)) {
      return false;
    }
    reservation.grant(fitsShare(reservation));
    return true;
  }

  /** Returns whether a reservation could be granted if its node had room among large messages. */
  boolean admits(Reservation reservation) {
    return fitsShare(reservation) || mayComeOutside(reservation);
  }

  private boolean fitsShare(Reservation reservation) {
    return reservation.length <= share(reservation.account, reservation.request);
  }

  private boolean mayComeOutside(Reservation reservation) {
    MemoryAccount account = reservation.account;
    // An endpoint that has something under way waits for that, unless its share would never do.
    boolean idle = (reservation.request ? account.countedRequests : account.fillingMessages) == 0;
    return reservation.next
        && (idle || fitsNoShare(reservation))
        && (reservation.request ? requestOutside : messageOutside) == null;
  }

  /** Ends waits that would not end by themselves. */
  void relieve(long nowNanos) {
    update(
        () -> {
          for (MemoryAccount account : turns) {
            account.waiting(false).stream()
                .limit(1)
                .forEach(first -> account.node.relieve(first, nowNanos));
            for (Reservation first : account.waiting(true).stream().limit(1).toList()) {
              account.node.relieve(first, nowNanos);
              UnansweredRequests.excuseAnswered(account, nowNanos);
              // Excusing makes no room among large messages, though a pause may.
              if (account.node.hasRoom(first) || account.node.needsPause(first)) {
                unanswered.excuseOne(
                    account, first.length <= freeForRequests / 2, requestOutside, nowNanos, limit);
              }
            }
          }
        });
  }
}
