package io.penstock.internal.budget;

import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The room of one large message. It is a set of claims, which the grant takes and later steps drop:
 *
 * <pre>
 * granted     HELD, LARGE_ROOM, FILLING, HEAP unless it is staged, and SHARE or OUTSIDE
 * parked      whole but unread: no FILLING; a message moves from OUTSIDE to SHARE, a request
 *             from LARGE_ROOM to HEAP
 * delivered   a request, now with its handler: no FILLING, and HEAP instead of LARGE_ROOM
 * excused     its handler or its reply has held up other requests: no SHARE and no OUTSIDE
 * answered    no HEAP, since it is garbage or has become the reply
 * released    none
 * </pre>
 *
 * Its endpoint's progress thread calls the public methods. Any thread may make the grant.
 */
public final class Reservation {
  private enum Claim {
    HELD,
    HEAP,
    LARGE_ROOM,
    FILLING,
    SHARE,
    OUTSIDE
  }

  final MemoryAccount account;
  final int length;
  final boolean request;

  /** Whether no other message of its lane comes before it. */
  final boolean next;

  private final boolean onHeap;
  private final Set<Claim> claims = EnumSet.noneOf(Claim.class);

  /** Dropped once it has run, so that the budget keeps no endpoint reachable. */
  private @Nullable Runnable onGranted;

  private volatile boolean granted;
  private boolean withHandler;
  private long wholeSinceNanos;

  /** When it was granted, or began to wait, as a count of its node's grants. */
  long serial;

  Reservation(
      MemoryAccount account,
      int length,
      boolean request,
      boolean next,
      boolean onHeap,
      @Nullable Runnable onGranted) {
    this.account = account;
    this.length = length;
    this.request = request;
    this.next = next;
    this.onHeap = onHeap;
    this.onGranted = onGranted;
  }

  public boolean isGranted() {
    return granted;
  }

  void grant(boolean inside) {
    take(Claim.HELD);
    take(Claim.LARGE_ROOM);
    take(Claim.FILLING);
    take(inside ? Claim.SHARE : Claim.OUTSIDE);
    if (onHeap) {
      take(Claim.HEAP);
    }
    granted = true;
  }

  void announce() {
    Runnable task = onGranted;
    onGranted = null;
    if (task != null) {
      task.run();
    }
  }

  /** Notes that the message no longer waits for its sender, so that it delays no other endpoint. */
  public void park() {
    long now = account.nanoTime();
    account.budget.update(
        () -> {
          stopFilling(now);
          // Staged memory is not on the heap, but beyond its own bound nothing else would limit it.
          if (claims.contains(Claim.LARGE_ROOM) && account.node.isOverdrawn()) {
            take(Claim.HEAP);
          }
          // A request may be waiting for replies to leave, whose peer may be waiting for this room.
          if (request) {
            leaveLargeRoom();
          }
          if ((!request || account.ended) && drop(Claim.OUTSIDE)) {
            take(Claim.SHARE);
          }
        });
  }

  /**
   * Notes that the message has outlived its endpoint, and gives up its room among large messages.
   */
  public void orphan() {
    account.budget.update(this::leaveLargeRoom);
    park();
  }

  /** From here on, only the last resort bounds staged memory, or the value decoded from it. */
  private void leaveLargeRoom() {
    if (drop(Claim.LARGE_ROOM)) {
      take(Claim.HEAP);
    }
  }

  /** Notes that a handler has the request. */
  public void deliver() {
    withHandler = true;
    long now = account.nanoTime();
    account.budget.update(
        () -> {
          stopFilling(now);
          leaveLargeRoom();
          account.budget.unanswered.onDelivered(this, now);
        });
  }

  private void stopFilling(long nowNanos) {
    if (drop(Claim.FILLING)) {
      wholeSinceNanos = nowNanos;
    }
  }

  boolean hasBeenWholeFor(long nanos, long nowNanos) {
    return !claims.contains(Claim.FILLING) && nowNanos - wholeSinceNanos >= nanos;
  }

  boolean isCounted() {
    return claims.contains(Claim.SHARE) || claims.contains(Claim.OUTSIDE);
  }

  void excuse() {
    drop(Claim.SHARE);
    drop(Claim.OUTSIDE);
  }

  /** Notes that the handler has answered or ended. Calling this again does nothing. */
  public void answer() {
    if (withHandler) {
      withHandler = false;
      long now = account.nanoTime();
      account.budget.update(
          () -> {
            drop(Claim.HEAP);
            account.budget.unanswered.onAnswered(this, now);
            if (claims.contains(Claim.SHARE)) {
              account.answered.put(this, now);
            }
          });
    }
  }

  /** Gives up the room, or the place in the line for it. Calling this again does nothing. */
  public void release() {
    answer();
    account.budget.update(
        () -> {
          account.waiting(request).remove(this);
          account.answered.remove(this);
          account.node.onLeft(this);
          for (Claim claim : Claim.values()) {
            drop(claim);
          }
        });
  }

  private void take(Claim claim) {
    if (claims.add(claim)) {
      apply(claim, 1);
    }
  }

  private boolean drop(Claim claim) {
    boolean held = claims.remove(claim);
    if (held) {
      apply(claim, -1);
    }
    return held;
  }

  private void apply(Claim claim, int sign) {
    long bytes = (long) sign * length;
    switch (claim) {
      case HELD -> account.addHeld(bytes);
      case HEAP -> account.addHeap(bytes);
      case LARGE_ROOM -> {
        account.reserved += bytes;
        account.node.reserved += bytes;
      }
      case FILLING -> {
        account.filling += bytes;
        account.node.onFilling(this, sign > 0);
        account.fillingRequests += next && request ? sign : 0;
        account.fillingMessages += next && !request ? sign : 0;
      }
      case SHARE -> {
        account.add(bytes, request ? bytes : 0);
        account.countedRequests += request ? sign : 0;
      }
      case OUTSIDE -> {
        account.budget.setOutside(request, sign > 0 ? this : null);
        account.countedRequests += request ? sign : 0;
      }
    }
  }
}
