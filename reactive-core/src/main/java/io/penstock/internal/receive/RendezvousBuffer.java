package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.Reservation;
import io.penstock.internal.memory.DataCursor;
import io.penstock.internal.memory.RefCountedMemory;
import io.penstock.internal.memory.RegionSlice;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.TransferDescriptor;
import io.penstock.internal.send.TransferQueue;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.GrantFrame;
import io.penstock.internal.wire.OfferFrame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory granted to one large message, from the grant until the message is taken or given up.
 */
final class RendezvousBuffer {

  private final OfferFrame offer;
  private final DataCursor target = new DataCursor();
  private @Nullable Reservation room;
  private @Nullable ReceiveSubscription<?> recipient;
  private @Nullable StagingPool staging;
  private @Nullable RefCountedMemory staged;
  private boolean exposed;

  private RendezvousBuffer(OfferFrame offer) {

    this.offer = offer;
  }

  static RendezvousBuffer inArray(OfferFrame offer, Reservation room, boolean next) {
    RendezvousBuffer buffer = new RendezvousBuffer(offer);
    // The array of a message that others come before is made at its first part, so that it is still
    // in the cache from being zeroed when it is filled.
    if (next) {
      buffer.target.reset(InFlightOperation.newArray(offer.length()), offer.length());
    } else {
      buffer.target.reset(offer.length());
    }
    buffer.room = room;
    return buffer;
  }

  static RendezvousBuffer staged(OfferFrame offer, Reservation room, StagingPool staging) {
    RendezvousBuffer buffer = new RendezvousBuffer(offer);
    RefCountedMemory backing = staging.take(offer.length());
    buffer.target.reset(new SliceList(new RegionSlice(backing, 0, offer.length())), offer.length());
    buffer.staged = backing;
    buffer.staging = staging;
    buffer.room = room;
    return buffer;
  }

  static RendezvousBuffer inSlices(
      OfferFrame offer, ReceiveSubscription<?> recipient, SliceList scatter) {
    RendezvousBuffer buffer = new RendezvousBuffer(offer);
    scatter.retainAgain();
    buffer.target.reset(scatter, offer.length());
    buffer.recipient = recipient;
    return buffer;
  }

  int length() {
    return offer.length();
  }

  /** Returns the reader whose own slices these are; null if the memory is the library's. */
  @Nullable ReceiveSubscription<?> recipient() {
    return recipient;
  }

  /**
   * Returns whether the peer was told addresses, and so may write until it is known to have
   * stopped.
   */
  boolean isExposed() {
    return exposed;
  }

  /** Returns the grant, with addresses if the sender can use them. */
  GrantFrame grant(TransferQueue transfers, boolean mayExpose) {
    SliceList slices = target.gather();
    TransferDescriptor ranges = new TransferDescriptor(transfers.registrar());
    if (mayExpose
        && offer.direct()
        && slices != null
        && transfers.limits().maxTransfer() > 0
        && slices.isRemotelyWritable()

        // Staging serves one message, which would be in before a slow registration had ended.
        && (staged == null || transfers.registersAtOnce(staged.memory().size()))
        && transfers.tryRegister(slices)) {
      int covered = target.pass(ranges, length(), GrantFrame.MAX_RANGES);
      target.rewind(covered);
      exposed = covered == length();
    }
    GrantFrame grant = new GrantFrame(offer.serial(), exposed ? ranges.pieces() : 0);
    for (int i = 0; exposed && i < ranges.pieces(); i++) {
      grant.setRange(i, ranges.address(i), ranges.length(i), ranges.remoteKey(i));
    }
    return grant;
  }

  /** Takes a part, and returns whether it was the last. */
  boolean append(ByteBuffer from, int at, int count) {
    if (count > target.remaining()) {
      throw Frame.violation("more bytes than it offered");
    }
    if (target.gather() == null && target.array().length < length()) {
      target.reset(InFlightOperation.newArray(length()), length());
    }
    target.copy(false, from, at, count);
    return target.remaining() == 0;
  }

  void landed() {
    if (!exposed) {
      throw Frame.violation("a report of a write to memory that it had not been granted");
    }
  }

  /** Returns the message if it lies in an array of its own. */
  byte @Nullable [] array() {
    return target.gather() == null ? target.array() : null;
  }

  /** Returns a buffer that starts with the message, which must lie in the library's memory. */
  ByteBuffer bytes() {
    return staged != null ? staged.memory().chunk(0) : ByteBuffer.wrap(target.array());
  }

  /** Copies a whole message out of the slices of a reader that has cancelled, for the next one. */
  void salvage(MemoryAccount account) {
    try {
      byte[] copy = InFlightOperation.newArray(length());
      SliceList slices = requireNonNull(target.gather());
      target.reset(slices, length());
      target.copy(true, ByteBuffer.wrap(copy), 0, length());
      target.reset(copy, length());
      slices.release();
      recipient = null;
      room = account.reserveArrived(length());
    } catch (PenstockException noHeap) {
      release();

      throw noHeap;
    }
  }

  /** Leaves a whole message that outlives its endpoint to the collector, should nobody take it. */
  void orphan() {
    if (room != null) {
      room.orphan();
    }
    if (staged != null) {
      staged.deregister();
    }
  }

  /** Notes that the message no longer waits for its sender. */
  void park() {
    if (room != null) {
      room.park();
    }
  }

  /** Hands the room over to a caller who releases it. */
  Reservation takeRoom() {
    Reservation taken = requireNonNull(room);
    room = null;
    return taken;
  }

  void release() {
    if (room != null) {
      room.release();
    }
    if (staged != null) {
      requireNonNull(staging).giveBack(staged);
    }
    if (recipient != null) {
      requireNonNull(target.gather()).release();
    }
  }
}
