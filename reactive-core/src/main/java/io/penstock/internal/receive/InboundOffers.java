package io.penstock.internal.receive;

import io.penstock.PenstockException;
import io.penstock.internal.budget.Reservation;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.OfferFrame;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The offers that one lane's sender has open, in order. Those at the front may have been granted,
 * and the first is being filled once its turn has come.
 */
final class InboundOffers {
  /** An offer, and the number of the lane's messages that come before it in all. */
  private static final class Offer {
    final OfferFrame frame;
    final long place;
    @Nullable RendezvousBuffer buffer;

    Offer(OfferFrame frame, long place) {
      this.frame = frame;
      this.place = place;
    }
  }

  private final Rendezvous rendezvous;
  private final int lane;
  private final boolean request;
  private final ArrayDeque<Offer> open = new ArrayDeque<>(2);

  /** The place in the budget's line of the first offer, made for the present reader. */
  private @Nullable Reservation awaited;

  InboundOffers(Rendezvous rendezvous, int lane, boolean request) {
    this.rendezvous = rendezvous;
    this.lane = lane;
    this.request = request;
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  boolean areAllGranted() {
    return open.isEmpty() || open.getLast().buffer != null;
  }

  /** Returns how many messages may have arrived before the first offer's is due. */
  long firstPlace() {
    return open.isEmpty() ? Long.MAX_VALUE : open.getFirst().place;
  }

  /**
   * Adds an offer, after {@code arrived} whole messages and {@code begun} that are on their way.
   */
  void add(OfferFrame frame, long arrived, int begun, int limit) {
    long place = arrived + frame.ahead();
    if (frame.length() == 0
        || open.size() == limit
        || frame.ahead() < begun
        || (frame.ahead() > 0 && limit == 1)
        || (!open.isEmpty() && place <= open.getLast().place)) {
      throw Frame.violation(
          "an offer on lane "
              + lane
              + " that is empty, out of turn, or beyond the "
              + limit
              + " that may be open");
    }
    open.add(new Offer(frame, place));
  }

  /** Grants, in order, what a reader has demand for and there is room for. Nothing is unread. */
  void grant(ReceiveSubscription<?> reader, long arrived) {
    for (Offer offer : open) {
      if (offer.buffer != null) {
        continue;
      }
      long ahead = offer.place - arrived;
      // A reader that fails has run user code, which may have changed these offers.
      if (ahead >= reader.demand()
          || !reader.fits(offer.frame.length())
          || !tryGrant(offer, reader, ahead == 0)) {
        return;
      }
    }
  }

  private boolean tryGrant(Offer offer, ReceiveSubscription<?> reader, boolean next) {
    SliceList slices = reader.slices();
    if (slices != null) {
      offer.buffer = RendezvousBuffer.inSlices(offer.frame, reader, slices);
    } else {
      Reservation room = reserve(offer.frame.length(), reader, next);
      if (room == null) {
        return false;
      }
      try {
        offer.buffer = rendezvous.allocate(offer.frame, room, reader.keepsArrays(), next);
      } catch (PenstockException noMemory) {
        room.release();
        if (next) {
          reader.fail(noMemory);
        }
        return false;
      }
    }
    rendezvous.grant(offer.buffer, lane);
    return true;
  }

  private @Nullable Reservation reserve(int length, ReceiveSubscription<?> reader, boolean next) {
    if (!next) {
      return rendezvous.account.tryReserveAhead(length, reader.keepsArrays());
    }
    Reservation room =
        awaited != null
            ? awaited
            : rendezvous.account.reserve(length, request, reader.keepsArrays(), reader::signal);
    // Read once: another thread may make the grant at any moment, and then signals the reader.
    boolean granted = room.isGranted();
    awaited = granted ? null : room;
    return granted ? room : null;
  }

  /**
   * Notes that the reader has left. Grants behind other messages may now wait for ever, and must
   * delay nobody.
   */
  void onReaderLeft(long arrived) {
    stopWaiting();
    for (Offer offer : open) {
      if (offer.buffer != null && offer.place > arrived) {
        offer.buffer.park();
      }
    }
  }

  /** Leaves the budget's line, because the reader has changed or the offer is void. */
  private void stopWaiting() {
    if (awaited != null) {
      awaited.release();
      awaited = null;
    }
  }

  /**
   * Handles {@link Frame#PART} and {@link Frame#LANDED}, and returns the message once it is whole.
   */
  @Nullable RendezvousBuffer fill(Frame frame, long arrived) {
    RendezvousBuffer buffer = firstPlace() == arrived ? open.getFirst().buffer : null;
    if (buffer == null) {
      throw Frame.violation(
          "bytes of a message on lane " + lane + " that was neither begun nor granted");
    }
    if (frame.type() == Frame.LANDED) {
      buffer.landed();
    } else if (!buffer.append(frame.buffer(), frame.bytesAt(0), frame.bytesLength(0))) {
      return null;
    }
    open.remove();
    return buffer;
  }

  /**
   * Forgets the offers from a serial on. Their sender has written nothing of them, and never will.
   */
  void withdraw(long serial) {
    while (!open.isEmpty() && open.getLast().frame.serial() >= serial) {
      RendezvousBuffer buffer = open.removeLast().buffer;
      if (buffer != null) {
        buffer.release();
      }
    }
    if (open.isEmpty()) {
      stopWaiting();
    }
  }

  /** Gives up all offers, whose sender may still be writing. */
  void abandon() {
    stopWaiting();
    for (Offer offer; (offer = open.poll()) != null; ) {
      if (offer.buffer != null) {
        rendezvous.abandon(offer.buffer);
      }
    }
  }
}
