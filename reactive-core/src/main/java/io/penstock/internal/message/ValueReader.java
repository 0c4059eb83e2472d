package io.penstock.internal.message;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.memory.ArrayCodec;
import io.penstock.internal.memory.Budget;
import io.penstock.internal.memory.Loan;
import io.penstock.internal.memory.Window;
import io.penstock.internal.sys.Words;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * Decodes messages as they are requested. One whose decoder throws is used up all the same.
 *
 * @param <T> what it emits
 */
public abstract class ValueReader<T> extends Reader<T> {
  private final Messaging messaging;
  private final Window window;
  private final Decoder<? extends T> decoder;
  private final boolean single;
  private Budget.@Nullable Ticket ticket;
  private @Nullable Offer ticketFor;

  /** Creates a reader of all messages, or of a {@code single} one. */
  protected ValueReader(
      Messaging messaging,
      CoreSubscriber<? super T> subscriber,
      Decoder<? extends T> decoder,
      boolean single) {
    super(messaging.flow().loop(), subscriber);
    this.messaging = messaging;
    this.window = messaging.decoderWindow();
    this.decoder = decoder;
    this.single = single;
  }

  @Override
  final void take(ByteBuffer buffer, int at, int length) {
    T value;
    try {
      value = window.decode(decoder, buffer, at, length);
    } catch (PenstockException e) {
      fail(e);
      return;
    }
    deliver(value);
  }

  @Override
  final void take(byte[] array, int at, int length) {
    T value;
    try {
      value = window.decode(decoder, array, at, length);
    } catch (PenstockException e) {
      fail(e);
      return;
    }
    deliver(value);
  }

  @Override
  final int takeRun(byte[] frames, int start, int end) {
    if (single) {
      return super.takeRun(frames, start, end);
    }
    Loan loan = window.lend(frames);
    Decoder<? extends T> codec = decoder;
    int at = start;
    try {
      while (at < end && hasDemand()) {
        int body = at + Frame.HEADER;
        int length = Frame.length(Words.getLong(frames, at));
        at += Frame.span(length);
        emit(loan.decode(codec, body, length));
      }
    } catch (PenstockException e) {
      fail(e);
    }
    return at;
  }

  private void deliver(T value) {
    if (single) {
      finish(value);
    } else {
      emit(value);
    }
  }

  @Override
  final @Nullable Landing land(Inbox from, Offer offer) {
    if (ticket == null || !offer.equals(ticketFor)) {
      dropTicket();
      ticket = messaging.budget().reserve(offer.length(), this::signal);
      ticketFor = offer;
    }
    Budget.Ticket room = ticket;
    if (!room.isGranted()) {
      return null;
    }
    try {
      Landing landing =
          ArrayCodec.is(decoder)
              ? Landing.inArray(from, offer, room)
              : Landing.staged(from, offer, room, messaging.staging());
      ticket = null;
      return landing;
    } catch (PenstockException e) {
      fail(e);
      return null;
    }
  }

  @Override
  @SuppressWarnings("unchecked") // Only the array codec's values are taken as they are.
  final void take(Landing landed) {
    byte[] array = landed.array();
    if (ArrayCodec.is(decoder) && array != null) {
      deliver((T) array);
    } else {
      take(landed.bytes(), 0, landed.length());
      window.forget();
    }
  }

  @Override
  final void onWithdrawn() {
    dropTicket();
  }

  @Override
  protected void release() {
    dropTicket();
  }

  private void dropTicket() {
    if (ticket != null) {
      ticket.release();
      ticket = null;
    }
  }
}
