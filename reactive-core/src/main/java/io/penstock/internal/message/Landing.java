package io.penstock.internal.message;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.internal.flow.Work;
import io.penstock.internal.memory.Backing;
import io.penstock.internal.memory.Budget;
import io.penstock.internal.memory.Cursor;
import io.penstock.internal.memory.Gather;
import io.penstock.internal.memory.RegionSlice;
import io.penstock.internal.transfer.Pieces;
import io.penstock.internal.transfer.Poster;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory granted to one large message, from the grant until the message is taken or given up.
 */
final class Landing {
  private final Inbox inbox;
  private final Offer offer;
  private final Cursor target = new Cursor();
  private Budget.@Nullable Ticket room;
  private @Nullable Reader<?> recipient;
  private @Nullable Staging staging;
  private @Nullable Backing staged;
  private boolean exposed;
  private boolean whole;

  private Landing(Inbox inbox, Offer offer) {
    this.inbox = inbox;
    this.offer = offer;
  }

  static Landing inArray(Inbox inbox, Offer offer, Budget.Ticket room) {
    Landing landing = new Landing(inbox, offer);
    landing.target.reset(Work.newArray(offer.length()), offer.length());
    landing.room = room;
    return landing;
  }

  static Landing staged(Inbox inbox, Offer offer, Budget.Ticket room, Staging staging) {
    Landing landing = new Landing(inbox, offer);
    Backing backing = staging.take(offer.length());
    landing.target.reset(new Gather(new RegionSlice(backing, 0, offer.length())), offer.length());
    landing.staged = backing;
    landing.staging = staging;
    landing.room = room;
    return landing;
  }

  static Landing inSlices(Inbox inbox, Offer offer, Reader<?> recipient, Gather scatter) {
    Landing landing = new Landing(inbox, offer);
    scatter.retainAgain();
    landing.target.reset(scatter, offer.length());
    landing.recipient = recipient;
    return landing;
  }

  Inbox inbox() {
    return inbox;
  }

  int length() {
    return offer.length();
  }

  /** Returns the reader whose own slices these are; null if the memory is the library's. */
  @Nullable Reader<?> recipient() {
    return recipient;
  }

  boolean isWhole() {
    return whole;
  }

  /**
   * Returns whether the peer was told addresses, and so may write until it is known to have
   * stopped.
   */
  boolean isExposed() {
    return exposed;
  }

  /** Returns the words of the grant, with addresses if the sender can use them. */
  long[] grant(Poster poster) {
    Gather gather = target.gather();
    if (!offer.direct()
        || gather == null
        || poster.limits().maxTransfer() == 0
        || !gather.isRemotelyWritable()
        || !poster.tryRegister(gather)) {
      return Grant.words(offer.serial(), null);
    }
    Pieces ranges = new Pieces(poster.registrar());
    int covered = target.pass(ranges, length(), Grant.MAX_RANGES);
    target.rewind(covered);
    exposed = covered == length();
    return Grant.words(offer.serial(), exposed ? ranges : null);
  }

  /** Takes a part, and returns whether it was the last. */
  boolean append(ByteBuffer from, int at, int count) {
    if (count > target.remaining()) {
      throw Frame.violation("more bytes than it offered");
    }
    target.copy(false, from, at, count);
    whole = target.remaining() == 0;
    return whole;
  }

  void landed() {
    if (!exposed) {
      throw Frame.violation("word of a write to memory that it was not granted");
    }
    whole = true;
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
  void salvage(Budget budget) {
    try {
      byte[] copy = Work.newArray(length());
      Gather slices = requireNonNull(target.gather());
      target.reset(slices, length());
      target.copy(true, ByteBuffer.wrap(copy), 0, length());
      target.reset(copy, length());
      slices.release();
      recipient = null;
      // The bytes are here already, so this only makes later messages wait for the room.
      room = budget.reserve(length(), () -> {});
    } catch (PenstockException noHeap) {
      release();
      whole = false;
      throw noHeap;
    }
  }

  /** Leaves a whole message that outlives its endpoint to the collector, should nobody take it. */
  void orphan() {
    if (room != null) {
      room.release();
    }
    if (staged != null) {
      staged.deregister();
    }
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
