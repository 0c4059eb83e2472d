package io.penstock.internal.budget;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One node's part of a {@link MemoryBudget}: its totals, and its room for large messages. The
 * budget's lock guards them.
 *
 * <p>A message must leave half of that room, unless it is longer than half of the whole. Nobody
 * waits behind one that does not fit, since it may be waiting for a stopped peer. But once all that
 * was under way before it has arrived, later grants pause for it, briefly.
 */
public final class NodeMemory {
  private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  final MemoryBudget budget;
  private final long largeMessageMemory;
  long held;
  long reserved;

  /** The messages that peers are still writing, oldest grant first. */
  private final Set<Reservation> filling = new LinkedHashSet<>();

  private long fillingBytes;
  private long grants;

  /** The reservation that other grants pause for, whenever the budget would admit it. */
  private @Nullable Reservation favoured;

  private long favouredSinceNanos;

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
      return reserved;
    }
  }

  boolean isOverdrawn() {
    return reserved > largeMessageMemory;
  }

  /**
   * Returns whether a large message fits. One that lies whole and unread counts against its own
   * endpoint alone.
   */
  boolean hasRoom(Reservation reservation) {
    return (favoured == null || favoured == reservation || !budget.admits(favoured))
        && fits(reservation, largeMessageMemory - (fillingBytes - reservation.account.filling));
  }

  private boolean fits(Reservation reservation, long room) {
    long total = reservation.account.reserved + reservation.length;
    if (!isFirst(reservation)) {
      return total <= room / 2;
    }
    return total <= room
        && (reservation.length <= room / 2 || reservation.length > largeMessageMemory / 2);
  }

  /** Returns whether its endpoint has nothing of its kind under way that it could wait for. */
  private static boolean isFirst(Reservation reservation) {
    return reservation.next
        && (reservation.request
                ? reservation.account.fillingRequests
                : reservation.account.fillingMessages)
            == 0;
  }

  void onWaiting(Reservation reservation) {
    reservation.serial = grants;
  }

  void onFilling(Reservation reservation, boolean begins) {
    fillingBytes += begins ? reservation.length : -reservation.length;
    if (begins) {
      reservation.serial = ++grants;
      filling.add(reservation);
      onLeft(reservation);
    } else {
      filling.remove(reservation);
    }
  }

  /** Notes that a reservation waits no longer. */
  void onLeft(Reservation reservation) {
    if (favoured == reservation) {
      favoured = null;
    }
  }

  /**
   * Pauses other grants for a reservation that only later ones keep from fitting, or ends a pause
   * that did not help.
   */
  void relieve(Reservation waiting, long nowNanos) {
    if (favoured != null && !budget.admits(favoured)) {
      // Its pause has yet to begin, and must keep no other from having one.
      favouredSinceNanos = nowNanos;
      if (needsPause(waiting) && budget.admits(waiting)) {
        favoured = waiting;
      }
    } else if (favoured != null && nowNanos - favouredSinceNanos >= PAUSE_NANOS) {
      // Whatever is in its way now counts as older, so a stopped peer causes one pause and no more.
      onWaiting(favoured);
      favoured = null;
    } else if (favoured == null && needsPause(waiting)) {
      favoured = waiting;
      favouredSinceNanos = nowNanos;
    }
  }

  /** Returns whether only grants that came after a reservation keep it from having room. */
  boolean needsPause(Reservation waiting) {
    return isFirst(waiting)
        && !hasRoom(waiting)
        && fits(waiting, largeMessageMemory)
        && !filling.isEmpty()
        && filling.iterator().next().serial > waiting.serial;
  }
}
