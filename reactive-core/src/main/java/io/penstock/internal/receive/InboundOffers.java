package io.penstock.internal.receive;

import io.penstock.PenstockException;
import io.penstock.internal.budget.Reservation;
import io.penstock.internal.budget.RouteShare;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.OfferFrame;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Sizes;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The offers that one id's sender has open, in order. Those at the front may have been granted, and
 * the first is being filled once its turn has come.
 */
final class InboundOffers {
  private static final Logger LOG = LoggerFactory.getLogger(InboundOffers.class);

  /** How long an offer waits for the first subscriber of its id. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** An offer, and the number of the lane's messages that come before it in all. */
  private static final class Offer {
    final OfferFrame frame;
    final long place;
    @Nullable MessageBuffer buffer;

    Offer(OfferFrame frame, long place) {
      this.frame = frame;
      this.place = place;
    }
  }

  private final EndpointContext context;
  private final ReceiveBuffers buffers;
  private final int id;

  /** How many of the id's messages have arrived whole. */
  private final LongSupplier arrivals;

  private final ArrayDeque<Offer> open = new ArrayDeque<>(2);

  /** The place in the budget's line of the first offer, made for the present reader. */
  private @Nullable Reservation awaited;

  /** Whether one offer may still be granted without a reader, because the id has never had one. */
  private boolean mayGrantUnasked = true;

  private EventLoop.@Nullable Handle timer;
  private boolean warned;

  InboundOffers(EndpointContext context, ReceiveBuffers buffers, int id, LongSupplier arrivals) {
    this.context = context;
    this.buffers = buffers;
    this.id = id;
    this.arrivals = arrivals;
  }

  private RouteShare share() {
    return context.account.messages.route(id);
  }

  boolean areAllGranted() {
    return open.isEmpty() || open.getLast().buffer != null;
  }

  /** Returns how many messages may have arrived before the first offer's is due. */
  long firstPlace() {
    return open.isEmpty() ? Long.MAX_VALUE : open.getFirst().place;
  }

  /** Adds an offer, while so many messages have {@code begun} and are not whole. */
  void add(OfferFrame frame, int begun) {
    long place = arrivals.getAsLong() + frame.ahead();
    if (frame.length() == 0
        || open.size() == OfferFrame.MAX_OPEN
        || frame.ahead() < begun
        || (!open.isEmpty() && place <= open.getLast().place)) {
      throw Frame.violation(
          "an offer on id "
              + id
              + " that is empty, out of turn, or beyond the "
              + OfferFrame.MAX_OPEN
              + " that may be open");
    }
    open.add(new Offer(frame, place));
    awaitReader();
  }

  private void awaitReader() {
    if (mayGrantUnasked && timer == null) {
      timer = context.loop.schedule(PATIENCE_NANOS, this::grantUnasked);
    }
  }

  /** Two peers that each send a large message before they receive would otherwise wait for ever. */
  private void grantUnasked() {
    timer = null;
    Offer first = open.peek();
    if (first == null) {
      return;
    }
    int length = first.frame.length();
    Reservation room =
        first.place == arrivals.getAsLong() ? share().tryReserve(length, true) : null;
    if (room != null) {
      mayGrantUnasked = false;
      grant(first, room, true, false);
      return;
    }
    if (!warned) {
      warned = true;
      LOG.warn(
          "a message of {} waits for the first subscriber of id {}, and its sender with it; subscribe before you wait for a send, or raise receiveMemory",
          Sizes.format(length),
          id);
    }
    awaitReader();
  }

  /** Grants an offer in room that it takes over, or releases if this throws. */
  private void grant(Offer offer, Reservation room, boolean inArray, boolean next) {
    try {
      grant(offer, buffers.allocate(offer.frame.length(), room, inArray, next).owning(room));
    } finally {
      if (offer.buffer == null) {
        room.release();
      }
    }
  }

  private void grant(Offer offer, MessageBuffer buffer) {
    try {
      buffers.grantOf(buffer, offer.frame).write(context.writer, id);
    } catch (OutOfMemoryError e) {
      // The sender has not heard of it, and the offer stays ungranted.
      buffer.release();
      throw e;
    }
    offer.buffer = buffer;
  }

  /** Grants, in order, what a reader has demand for and there is room for. Nothing is unread. */
  void grant(ReceiveSubscription<?> reader) {
    long arrived = arrivals.getAsLong();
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
      // After a grant and not before it, so that each turn makes one.
      if (context.turn.isOver() && !areAllGranted()) {
        context.turn.defer(reader);
        return;
      }
    }
  }

  private boolean tryGrant(Offer offer, ReceiveSubscription<?> reader, boolean next) {
    int length = offer.frame.length();
    SliceList slices = reader.slices();
    if (slices != null) {
      grant(offer, MessageBuffer.inSlices(length, buffers, reader, slices));
      return true;
    }
    // A message that others come before never waits for room, or it could keep them from theirs.
    Reservation room =
        next ? reserve(length, reader) : share().tryReserve(length, reader.keepsArrays());
    if (room == null) {
      return false;
    }
    try {
      grant(offer, room, reader.keepsArrays(), next);
      return true;
    } catch (PenstockException noMemory) {
      if (next) {
        reader.fail(noMemory);
      }
      return false;
    }
  }

  /** Returns the room for the next message once the budget has granted or refused it. */
  private @Nullable Reservation reserve(int length, ReceiveSubscription<?> reader) {
    Reservation room =
        awaited != null ? awaited : share().reserve(length, reader.keepsArrays(), reader::signal);
    // Read once: another thread may decide at any moment, and then signals the reader.
    boolean decided = room.isGranted() || room.refusal() != null;
    awaited = decided ? null : room;
    return decided ? room : null;
  }

  /**
   * Notes that a reader has come or left. Grants behind other messages may now wait for ever, and
   * must delay nobody.
   */
  void onReaderChanged() {
    stopWaiting();
    stopTimer();
    for (Offer offer : open) {
      if (offer.buffer != null && offer.place > arrivals.getAsLong()) {
        offer.buffer.park();
      }
    }
  }

  private void stopTimer() {
    mayGrantUnasked = false;
    if (timer != null) {
      timer.cancel();
      timer = null;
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
  @Nullable MessageBuffer fill(Frame frame) {
    MessageBuffer buffer = firstPlace() == arrivals.getAsLong() ? open.getFirst().buffer : null;
    if (buffer == null) {
      throw Frame.violation(
          "bytes of a message on id " + id + " that was neither begun nor granted");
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
      MessageBuffer buffer = open.removeLast().buffer;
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
    stopTimer();
    for (Offer offer; (offer = open.poll()) != null; ) {
      if (offer.buffer != null) {
        buffers.abandon(offer.buffer);
      }
    }
  }
}
