package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import io.penstock.internal.memory.SlabPool;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one endpoint takes of one {@link Pool}. Its progress thread calls the public methods.
 *
 * <p>Bytes that came on credit lie within credit that was promised, so only the larger of the two
 * sums counts.
 */
public final class EndpointShare implements SlabPool.Quota {
  static final int NO_LINE = -1;

  final MemoryAccount account;
  final Pool pool;
  private final Map<Object, RouteShare> routes = new HashMap<>();

  // What has changed since the budget last heard.
  private long unpublishedOnCredit;
  private long unpublishedQueued;

  // The budget's lock guards all that follows. What is volatile is also read without it.
  private final Line<RouteShare> waiting = new Line<>();
  private long growth;
  private long onCredit;
  private long other;
  private boolean ended;
  private volatile long taken;

  /** The waiting route that needs least, whose turn is next. */
  @Nullable RouteShare next;

  final Line.Place<EndpointShare> place = new Line.Place<>(this);
  int line = NO_LINE;
  long ticket;

  EndpointShare(MemoryAccount account, Pool pool) {
    this.account = account;
    this.pool = pool;
  }

  /** Returns the share of a route or a message id. Those with equal keys are one. */
  public RouteShare route(Object key) {
    return routes.computeIfAbsent(key, unused -> new RouteShare(this, key));
  }

  /**
   * Counts bytes on the heap that came on credit or needed none. A negative number frees them. They
   * are counted even if this meets a full heap, so a caller that tries again must not repeat it.
   */
  public void hold(long bytes) {
    unpublishedOnCredit += bytes;
    account.publishSoon(unpublishedOnCredit);
  }

  /** Counts replies that wait to be sent. */
  void queue(long bytes) {
    unpublishedQueued += bytes;
    account.publishSoon(unpublishedQueued);
  }

  void publish() {
    account.addHeld(unpublishedOnCredit + unpublishedQueued);
    account.addHeap(unpublishedOnCredit + unpublishedQueued);
    onCredit += unpublishedOnCredit;
    add(unpublishedQueued);
    unpublishedOnCredit = 0;
    unpublishedQueued = 0;
    for (var route = waiting.head(); route != null; route = route.next()) {
      route.member.checkOverdraft();
    }
  }

  /**
   * Promises as much of a window's growth as may be, and returns how much that is. An endpoint
   * leaves as much as it then has, and growth leaves a quarter of the pool for grants.
   */
  public int grow(long wanted) {
    synchronized (account.budget) {
      int bytes = (int) Math.max(0, Math.min(wanted, room()));
      growth += bytes;
      recount(ended);
      return bytes;
    }
  }

  private long room() {
    return Math.min((pool.free - taken) / 2, pool.free - pool.size / 4);
  }

  /**
   * Counts shared memory, within the same room as growth. Any thread may call this, and the next.
   */
  @Override
  public boolean tryTake(long bytes) {
    synchronized (account.budget) {
      boolean fits = bytes <= room();
      if (fits) {
        add(bytes);
      }
      return fits;
    }
  }

  @Override
  public void giveBack(long bytes) {
    account.budget.update(() -> add(-bytes));
  }

  public void shrink(int bytes) {
    account.budget.update(
        () -> {
          growth -= bytes;
          recount(ended);
        });
  }

  /** Returns whether its windows should shrink: well beyond where they grow, lest they swing. */
  public boolean shouldShrink() {
    return 2 * taken > 3 * pool.free;
  }

  /** Returns the size of the whole pool. */
  public long poolSize() {
    return pool.size;
  }

  public long poolFree() {
    return pool.free;
  }

  long taken() {
    return taken;
  }

  void add(long bytes) {
    other += bytes;
    recount(ended);
  }

  void end() {
    recount(true);
  }

  /** Stops counting what nobody can free any more. */
  void forget() {
    recount(ended);
  }

  private void recount(boolean hasEnded) {
    pool.count(taken, ended, -1);
    ended = hasEnded;
    taken = account.forgotten ? 0 : Math.max(growth, onCredit) + other;
    pool.count(taken, ended, 1);
    account.budget.refresh();
    reline();
  }

  /** Notes that a route has joined the line, behind the others, or has left it. */
  void setWaiting(RouteShare route, boolean waits) {
    waiting.set(route.forEndpoint, waits);
    reline();
  }

  private void reline() {
    RouteShare least = null;
    for (var each = waiting.head(); each != null; each = each.next()) {
      RouteShare route = each.member;
      if (least == null || route.need() < least.need()) {
        least = route;
      }
    }
    next = least;
    pool.reline(
        this,
        least == null ? NO_LINE : Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, least.need())));
  }
}
