package io.penstock.internal.receive;

import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.Reservation;
import org.jspecify.annotations.Nullable;

/**
 * What a request takes from its delivery until its reply has left: credit and counted bytes, or a
 * large message's room.
 */
public final class HeldRequest {
  private final MemoryAccount account;
  private final int cost;
  private final @Nullable ReceiveWindow lender;
  private final @Nullable Reservation room;

  /**
   * Holds a request that came on credit. If it borrowed, its lender is repaid when it is released.
   */
  HeldRequest(MemoryAccount account, int cost, @Nullable ReceiveWindow lender) {
    this.account = account;
    this.cost = cost;
    this.lender = lender;
    room = null;
    account.holdRequest(cost);
  }

  HeldRequest(MemoryAccount account, Reservation room) {
    this.account = account;
    this.room = room;
    cost = 0;
    lender = null;
    room.deliver();
  }

  void onAnswered() {
    if (room != null) {
      room.answer();
    }
  }

  public void release() {
    if (room != null) {
      room.release();
      return;
    }
    account.holdRequest(-cost);
    if (lender != null) {
      lender.free(cost);
    }
  }
}
