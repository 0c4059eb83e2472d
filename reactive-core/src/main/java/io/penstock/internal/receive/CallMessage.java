package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.budget.EndpointShare;
import io.penstock.internal.budget.Reservation;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.shared.Loans;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.GrantFrame;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A message of a call that outlives the frame it began in: it comes in parts, or waits for room for
 * its reply, for its answer, or for its subscriber's demand. It counts in the budget, and keeps the
 * credit or grant that paid for it, until it is released.
 */
public final class CallMessage {
  private final CallCredits credits;
  private final int length;
  private final boolean request;

  /** Whether it has been charged to its credit, which has not had it back. */
  private boolean owesCredit;

  /** What it counts for in the budget, if it came on credit. */
  private int heldBytes;

  /** Its room in the budget, if it was offered. */
  private @Nullable Reservation room;

  private @Nullable MessageBuffer buffer;

  /** Takes an offered request out of its route's line for loans, if it stands there. */
  private @Nullable Runnable stopWaiting;

  /** Creates a {@code request}, or else a reply or item. */
  public CallMessage(CallCredits credits, int length, boolean request) {
    this.credits = credits;
    this.length = length;
    this.request = request;
  }

  public int length() {
    return length;
  }

  private EndpointShare share() {
    return request ? credits.context.account.requests : credits.context.account.messages;
  }

  /** Takes over the credit that it has been charged. */
  public CallMessage onCredit() {
    owesCredit = true;
    heldBytes = length + Frame.MESSAGE_CHARGE;
    share().hold(heldBytes);
    return this;
  }

  /** Makes room for the bytes of a message on credit, or throws if the heap has none. */
  public void allocate(Decoder<?> decoder) {
    buffer = MessageBuffer.onCredit(length, credits.buffers, ByteArrayCodec.is(decoder));
  }

  /**
   * Waits for its turn in the budget, and then grants the offer. If it cannot be held, {@code
   * onRefused} hears why, perhaps within this call.
   */
  public void onOffered(
      int id, String route, Decoder<?> decoder, Consumer<PenstockException> onRefused) {
    credits.onOffered(length, request);
    reserve(id, route, ByteArrayCodec.is(decoder), onRefused);
  }

  private void reserve(
      int id, String route, boolean inArray, Consumer<PenstockException> onRefused) {
    Runnable grant = () -> grant(id, route, inArray, onRefused);
    // What a handler decodes is on the heap, wherever the request was staged.
    room =
        share()
            .route(route)
            .reserve(length, inArray || request, () -> credits.context.loop.execute(grant));
  }

  private void grant(int id, String route, boolean inArray, Consumer<PenstockException> onRefused) {
    if (room == null) {
      return;
    }
    Loans loans = credits.context.loans;
    Loans.Waiter again =
        () -> {
          if (stopWaiting != null) {
            stopWaiting = null;
            reserve(id, route, inArray, onRefused);
          }
        };
    // A route that takes no requests now must not keep room from those that do.
    if (request && loans.stalls(route, again)) {
      room.release();
      room = null;
      stopWaiting = () -> loans.leave(route, again);
      return;
    }
    try {
      buffer = credits.buffers.allocate(length, room, inArray, true);
    } catch (PenstockException e) {
      onRefused.accept(e);
      return;
    }
    // A call may end while its endpoint lives on, so its sender is never told addresses.
    new GrantFrame(0, 0).write(credits.context.writer, id);
  }

  /** Takes some of its bytes, and returns whether it is whole now. */
  public boolean append(ByteBuffer packet, int at, int count) {
    if (buffer == null) {
      throw Frame.violation("bytes of a message that was not granted");
    }
    if (!buffer.append(packet, at, count)) {
      return false;
    }
    credits.context.counters.countReceived(1, length, length);
    if (!request) {
      freeCredit();
    } else if (room != null) {
      room.onArrived();
    }
    return true;
  }

  /** Notes that a whole message waits for its reader alone. */
  public void onUnread() {
    if (room != null) {
      room.onUnread();
    }
  }

  /**
   * Returns the value of a whole message, or throws. Its bytes are gone afterwards; its count
   * stays.
   */
  public <T> T decode(Decoder<? extends T> decoder) {
    if (request && room != null) {
      room.onUnanswered();
    }
    try {
      return requireNonNull(buffer).decode(credits.context.decoders, decoder);
    } finally {
      releaseBuffer();
    }
  }

  /** Gives up all that it has. Calling this again does nothing. */
  public void release() {
    if (stopWaiting != null) {
      stopWaiting.run();
      stopWaiting = null;
    }
    releaseBuffer();
    freeCredit();
    if (heldBytes > 0) {
      EndpointShare share = share();
      long held = heldBytes;
      heldBytes = 0;
      share.hold(-held);
    }
    if (room != null) {
      room.release();
      room = null;
    }
  }

  private void releaseBuffer() {
    if (buffer != null) {
      buffer.release();
      buffer = null;
    }
  }

  private void freeCredit() {
    if (owesCredit && request) {
      credits.freeRequest(length);
    } else if (owesCredit) {
      credits.freeItems(1, length);
    }
    owesCredit = false;
  }
}
