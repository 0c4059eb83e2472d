package io.penstock.internal.receive;

import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.Reservation;
import io.penstock.internal.send.TransferQueue;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.OfferFrame;
import java.util.ArrayList;
import java.util.List;

/**
 * The memory of an endpoint's large messages: it is allocated, granted, and kept for as long as the
 * peer may write to it.
 */
public final class Rendezvous {
  final MemoryAccount account;
  private final FrameWriter writer;
  private final TransferQueue transfers;
  private final StagingPool staging = new StagingPool();

  /** Memory of ended lanes whose addresses the peer knows. */
  private final List<RendezvousBuffer> exposed = new ArrayList<>();

  public Rendezvous(FrameWriter writer, TransferQueue transfers, MemoryAccount account) {
    this.writer = writer;
    this.transfers = transfers;
    this.account = account;
  }

  /**
   * Returns an array that a subscriber can keep, or else off-heap memory for a decoder. It may
   * throw.
   */
  RendezvousBuffer allocate(OfferFrame offer, Reservation room, boolean inArray, boolean next) {
    return inArray
        ? RendezvousBuffer.inArray(offer, room, next)
        : RendezvousBuffer.staged(offer, room, staging);
  }

  /**
   * A stream may end while its endpoint lives on, so only an id's sender is ever told addresses.
   */
  void grant(RendezvousBuffer buffer, int lane) {
    buffer.grant(transfers, Frame.isId(lane)).write(writer, lane);
  }

  void abandon(RendezvousBuffer buffer) {
    if (buffer.isExposed()) {
      buffer.park();
      exposed.add(buffer);
    } else {
      buffer.release();
    }
  }

  void trim() {
    staging.trim();
  }

  void close() {
    staging.close();
  }

  /** Frees the rest, once the peer can no longer reach this process's memory. */
  public void onUnreachable() {
    exposed.forEach(RendezvousBuffer::release);
    exposed.clear();
  }
}
