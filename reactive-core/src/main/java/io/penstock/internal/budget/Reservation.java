package io.penstock.internal.budget;

import io.penstock.PenstockException;
import io.penstock.internal.loop.Line;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The room of one large message, or of replies to come. It is a set of claims:
 *
 * <pre>
 * admitted   ROUTE, and ENDPOINT or OVERDRAFT; replies to come get no further
 * granted    also HELD and FILLING, and HEAP unless it is staged off the heap
 * arrived    no FILLING; a request that waits for its answer
 * parked     HELD, HEAP and ENDPOINT; any other message that lies unread
 * lapsed     no ROUTE, ENDPOINT or OVERDRAFT
 * released   none
 * </pre>
 *
 * Its endpoint's progress thread calls the public methods. Any thread may make the grant.
 */
public final class Reservation {
  private enum Claim {
    /** Counts in its route's share. */
    ROUTE,
    /** Counts in its endpoint's share, and so in the pool. */
    ENDPOINT,
    /** Is its pool's overdraft. */
    OVERDRAFT,
    /** Counts in {@code heldBytes()}. */
    HELD,
    /** Counts against {@code largeMessageMemory}. */
    FILLING,
    /** Counts for the last resort. */
    HEAP
  }

  private static final Claim[] CLAIMS = Claim.values();

  final RouteShare route;
  final long length;

  /** For replies to come, the history that foretold them; null for a message. */
  final @Nullable ReplyHistory history;

  /** The length that was expected of each reply. */
  final int replyLength;

  /** Its place in its route's line, and then in that for {@code largeMessageMemory}. */
  final Line.Place<Reservation> waits = new Line.Place<>(this);

  /** Its place among those that have yet to be told of a decision. */
  final Line.Place<Reservation> untold = new Line.Place<>(this);

  // What Lapses knows of it.
  final Line.Place<Reservation> mayLapse = new Line.Place<>(this);
  long sinceNanos;
  Lapses.@Nullable Silence silence;

  private final MemoryAccount account;
  private final boolean onHeap;

  /** Made beforehand, so that a release needs no heap. */
  private final Runnable releasing = this::releaseLocked;

  private final Set<Claim> claims = EnumSet.noneOf(Claim.class);

  /** Dropped once it cannot run any more, so that the budget keeps no endpoint reachable. */
  private volatile @Nullable Runnable onDecided;

  private volatile boolean granted;
  private volatile boolean refused;
  private volatile boolean lapsed;

  private Reservation(
      RouteShare route,
      long length,
      boolean onHeap,
      @Nullable ReplyHistory history,
      @Nullable Runnable onDecided) {
    this.route = route;
    this.length = length;
    this.onHeap = onHeap;
    this.history = history;
    this.onDecided = onDecided;
    replyLength = history == null ? 0 : history.recentLength();
    account = route.endpoint.account;
  }

  static Reservation ofMessage(
      RouteShare route, int length, boolean onHeap, @Nullable Runnable onDecided) {
    return new Reservation(route, length, onHeap, null, onDecided);
  }

  static Reservation ofReplies(
      RouteShare route, long length, ReplyHistory history, @Nullable Runnable onDecided) {
    return new Reservation(route, length, false, history, onDecided);
  }

  public boolean isGranted() {
    return granted;
  }

  /** Returns why it will never be granted, or null. */
  public @Nullable PenstockException refusal() {
    return refused ? account.budget.guard.tooLarge(length) : null;
  }

  /** Gives it its room in the budget. */
  void admit(boolean asOverdraft) {
    if (onHeap && !account.budget.guard.canHold(length)) {
      refused = true;
      account.budget.onDecided(this);
      return;
    }

    take(Claim.ROUTE);
    take(asOverdraft ? Claim.OVERDRAFT : Claim.ENDPOINT);
    if (history == null) {
      account.node.fillInTurn(this);
    } else {
      granted = true;
      account.budget.onDecided(this);
    }
  }

  boolean isOverdraft() {
    return claims.contains(Claim.OVERDRAFT);
  }

  /** Lets the sender begin. */
  void beginFilling() {
    take(Claim.HELD);
    take(Claim.FILLING);
    if (onHeap) {
      take(Claim.HEAP);
    }
    granted = true;
    account.budget.onDecided(this);
  }

  void announce() {
    Runnable task = onDecided;
    if (task != null) {
      task.run();
      onDecided = null;
    }
  }

  public void onArrived() {
    account.budget.update(() -> drop(Claim.FILLING));
  }

  /** Notes that a handler has the request. It keeps its room until it is released or lapses. */
  public void onUnanswered() {
    long now = account.nanoTime();
    account.budget.update(() -> account.budget.lapses.onUnanswered(this, now));
  }

  /** Notes that a message waits for its reader alone, so that it delays no other message. */
  public void onUnread() {
    account.budget.update(this::park);
  }

  void park() {
    take(Claim.HELD);
    // Staged memory is not on the heap, but nothing else would bound it from here on.
    take(Claim.HEAP);
    take(Claim.ENDPOINT);
    drop(Claim.ROUTE);
    drop(Claim.OVERDRAFT);
    drop(Claim.FILLING);
  }

  boolean hasLapsed() {
    return lapsed;
  }

  void lapse() {
    lapsed = true;
    drop(Claim.ROUTE);
    drop(Claim.ENDPOINT);
    drop(Claim.OVERDRAFT);
  }

  /** Gives up the room, or the place in the line for it. Calling this again does nothing. */
  public void release() {
    account.budget.update(releasing);
  }

  void releaseLocked() {
    releaseAt(account.nanoTime());
  }

  void releaseAt(long nowNanos) {
    onDecided = null;
    route.leave(this);
    account.node.leave(this);
    account.budget.lapses.onReleased(this, nowNanos);
    for (Claim claim : CLAIMS) {
      drop(claim);
    }
  }

  private void take(Claim claim) {
    if (claims.add(claim)) {
      apply(claim, 1);
    }
  }

  private void drop(Claim claim) {
    if (claims.remove(claim)) {
      apply(claim, -1);
    }
  }

  private void apply(Claim claim, int sign) {
    long bytes = sign * length;
    switch (claim) {
      case ROUTE -> route.add(bytes);
      case ENDPOINT -> route.endpoint.add(bytes);
      case OVERDRAFT -> route.overdraft.taken = sign > 0;
      case HELD -> account.addHeld(bytes);
      case FILLING -> account.node.addFilling(bytes);
      case HEAP -> account.addHeap(sign * account.budget.guard.footprint(length));
    }
  }
}
