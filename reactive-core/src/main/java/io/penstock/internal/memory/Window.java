package io.penstock.internal.memory;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.MutableBytes;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.sys.Words;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Bytes lent to an encoder or decoder for one call, on one thread. One object serves every call.
 */
public final class Window implements MutableBytes {
  private static final int CLOSED = -1;

  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private int start;
  private int size = CLOSED;
  private @Nullable Thread borrower;

  public Window() {}

  public boolean isOpen() {
    return size != CLOSED;
  }

  /** Returns an encoder's size for a value. */
  public static <T> int size(T value, Encoder<? super T> encoder) {
    int size;
    try {
      size = encoder.size(value);
    } catch (Throwable e) {
      throw failed("encoder", e);
    }
    if (size < 0) {
      throw new PenstockException(
          Reason.CODEC_FAILED, "the encoder gave the negative size " + size);
    }
    return size;
  }

  public <T> void encode(T value, Encoder<? super T> encoder, ByteBuffer into, int at, int length) {
    open(into, at, length);
    try {
      encoder.encode(value, this);
    } catch (Throwable e) {
      throw failed("encoder", e);
    } finally {
      size = CLOSED;
    }
  }

  public <T> T decode(Decoder<? extends T> decoder, ByteBuffer from, int at, int length) {
    open(from, at, length);
    try {
      return requireNonNull(decoder.decode(this), "a decoder must not return null");
    } catch (Throwable e) {
      throw failed("decoder", e);
    } finally {
      size = CLOSED;
    }
  }

  /** Lets go of a large buffer that was last lent. */
  public void forget() {
    buffer = ByteBuffer.allocate(0);
  }

  private static PenstockException failed(String who, Throwable cause) {
    return new PenstockException(Reason.CODEC_FAILED, "the " + who + " threw " + cause, cause);
  }

  // Storing a reference costs a collector barrier, and these two rarely change.
  @SuppressWarnings("ReferenceEquality")
  private void open(ByteBuffer bytes, int at, int length) {
    if (buffer != bytes) {
      buffer = bytes;
    }
    if (borrower != Thread.currentThread()) {
      borrower = Thread.currentThread();
    }
    start = at;
    size = length;
  }

  private int locate(long at, int count) {
    if (at < 0 || at > (long) size - count || borrower != Thread.currentThread()) {
      throw misuse(at, count);
    }
    return start + (int) at;
  }

  private RuntimeException misuse(long at, int count) {
    if (size == CLOSED || borrower != Thread.currentThread()) {
      return new PenstockException(
          Reason.ILLEGAL_STATE,
          "these bytes were lent for one encoder or decoder call, which is over; copy what you need within it");
    }
    return new IndexOutOfBoundsException(
        count + " bytes at " + at + " lie outside the " + size + " that were lent");
  }

  @Override
  public long size() {
    locate(0, 0);
    return size;
  }

  @Override
  public byte getByte(long at) {
    return buffer.get(locate(at, 1));
  }

  @Override
  public int getInt(long at) {
    return Words.getInt(buffer, locate(at, Integer.BYTES));
  }

  @Override
  public long getLong(long at) {
    return Words.getLong(buffer, locate(at, Long.BYTES));
  }

  @Override
  public void get(long at, byte[] into, int offset, int length) {
    buffer.get(locate(at, length), into, offset, length);
  }

  @Override
  public void get(long at, ByteBuffer into) {
    int length = into.remaining();
    into.put(into.position(), buffer, locate(at, length), length);
  }

  @Override
  public void putByte(long at, byte value) {
    buffer.put(locate(at, 1), value);
  }

  @Override
  public void putInt(long at, int value) {
    Words.putInt(buffer, locate(at, Integer.BYTES), value);
  }

  @Override
  public void putLong(long at, long value) {
    Words.putLong(buffer, locate(at, Long.BYTES), value);
  }

  @Override
  public void put(long at, byte[] from, int offset, int length) {
    buffer.put(locate(at, length), from, offset, length);
  }

  @Override
  public void put(long at, ByteBuffer from) {
    int length = from.remaining();
    buffer.put(locate(at, length), from, from.position(), length);
  }
}
