package io.penstock.internal.budget;

/**
 * One node's part of a {@link MemoryBudget}: its totals, and its room for large messages. The
 * budget's lock guards them.
 */
public final class NodeMemory {
  final MemoryBudget budget;
  private final long largeMessageMemory;
  long held;
  long reserved;

  /** The part of {@link #reserved} that peers are still writing. */
  long filling;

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

  /**
   * Returns whether a large message fits. One that lies whole and unread counts against its own
   * endpoint alone, and an endpoint's second message on its way must leave half of the room.
   */
  boolean hasRoom(Reservation reservation) {
    MemoryAccount account = reservation.account;
    long room = largeMessageMemory - (filling - account.filling);
    boolean first =
        reservation.next
            && (reservation.request ? account.fillingRequests : account.fillingMessages) == 0;
    return account.reserved + reservation.length <= (first ? room : room / 2);
  }
}
