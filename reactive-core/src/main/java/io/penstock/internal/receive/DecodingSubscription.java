package io.penstock.internal.receive;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.BorrowedBytes;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import reactor.core.CoreSubscriber;

/**
 * Decodes messages as they are requested. One whose decoder throws is used up all the same.
 *
 * @param <T> what it emits
 */
public abstract class DecodingSubscription<T> extends ReceiveSubscription<T> {

  private final CodecRunner codecs;
  private final Decoder<? extends T> decoder;
  private final boolean single;

  /** Creates a reader of all messages, or of a {@code single} one. */
  protected DecodingSubscription(
      ProgressLoop loop,
      CodecRunner codecs,
      CoreSubscriber<? super T> subscriber,
      Decoder<? extends T> decoder,
      boolean single) {
    super(loop, subscriber);
    this.codecs = codecs;
    this.decoder = decoder;
    this.single = single;
  }

  @Override
  protected final void take(ByteBuffer buffer, int at, int length) {
    T value;
    try {
      value = codecs.decode(decoder, buffer, at, length);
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
      value = codecs.decode(decoder, array, at, length);
    } catch (PenstockException e) {
      fail(e);
      return;
    }
    deliver(value);
  }

  @Override
  final int takeBatch(byte[] frames, int start, int end) {
    if (single) {
      return super.takeBatch(frames, start, end);
    }
    BorrowedBytes borrowed = codecs.lend(frames);
    Decoder<? extends T> codec = decoder;
    int at = start;
    try {
      while (at < end && hasDemand()) {
        int body = at + Frame.HEADER;
        int length = Frame.length(Words.getLong(frames, at));
        at += Frame.span(length);
        emit(borrowed.decode(codec, body, length));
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
  final long demand() {
    return !hasDemand() ? 0 : single ? 1 : requested() - emitted();
  }

  @Override
  final boolean keepsArrays() {
    return ByteArrayCodec.is(decoder);
  }

  @Override
  @SuppressWarnings("unchecked") // Only the array codec's values are taken as they are.
  final void keep(byte[] message) {
    deliver((T) message);
  }

  @Override
  final void take(RendezvousBuffer landed) {
    byte[] array = landed.array();
    if (keepsArrays() && array != null) {
      keep(array);
    } else {
      take(landed.bytes(), 0, landed.length());
      codecs.forget();
    }
  }
}
