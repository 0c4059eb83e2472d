package io.penstock.internal.codec;

import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Part of a transport's buffer, lent to a codec. Numbers are reached by address where that is
 * possible. That is as safe as the buffer itself: each access lies within what is lent, that within
 * the buffer, and the thread that could free the buffer is the one inside the codec.
 */
public final class BorrowedBuffer extends BorrowedBytes {

  private static final byte[] ZEROS = new byte[1024];

  private ByteBuffer buffer = ByteBuffer.allocate(0);

  /** The buffer's address, or 0 if it has to be reached through its own methods. */
  private long address;

  public BorrowedBuffer() {}

  /** Has the next codecs run within a range of a buffer, on this thread. */
  public BorrowedBuffer lend(ByteBuffer bytes, int at, int length) {
    select(at, length, bytes.capacity());
    use(bytes);
    return this;
  }

  @SuppressWarnings("ReferenceEquality")
  private void use(ByteBuffer bytes) {
    if (buffer != bytes) {
      address = RawMemory.addressOf(bytes);
      buffer = bytes;
    }
  }

  /**
   * Copies a whole array into a direct buffer, with half the work of lending. {@link
   * RawMemory#copies} must hold.
   */
  void copyIn(byte[] from, ByteBuffer direct, int at) {
    use(direct);
    Objects.checkFromIndexSize(at, from.length, direct.capacity());
    RawMemory.copy(from, RawMemory.offsetOf(0), null, address + at, from.length);
  }

  /** The same in the other direction. */
  byte[] copyOut(ByteBuffer direct, int at, int length) {
    use(direct);
    Objects.checkFromIndexSize(at, length, direct.capacity());
    try {
      byte[] copy = new byte[length];
      RawMemory.copy(null, address + at, copy, RawMemory.offsetOf(0), length);
      return copy;
    } catch (OutOfMemoryError e) {
      throw failed("decoder", e);
    }
  }

  @Override
  public byte getByte(long at) {
    int index = locate(at, 1);
    return address != 0 ? RawMemory.getByte(address + start + at) : buffer.get(index);
  }

  @Override
  public int getInt(long at) {
    int index = locate(at, Integer.BYTES);
    return address != 0 ? RawMemory.getInt(address + start + at) : Words.getInt(buffer, index);
  }

  @Override
  public long getLong(long at) {
    int index = locate(at, Long.BYTES);
    return address != 0 ? RawMemory.getLong(address + start + at) : Words.getLong(buffer, index);
  }

  @Override
  public void get(long at, byte[] into, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, into.length);
    int index = locate(at, length);
    if (address != 0 && RawMemory.copies(length)) {
      RawMemory.copy(null, address + index, into, RawMemory.offsetOf(offset), length);
    } else {
      buffer.get(index, into, offset, length);
    }
  }

  @Override
  public void get(long at, ByteBuffer into) {
    int length = into.remaining();
    into.put(into.position(), buffer, locate(at, length), length);
  }

  @Override
  public void putByte(long at, byte value) {
    int index = locateWrite(at, 1);
    if (address != 0) {
      RawMemory.putByte(address + start + at, value);
    } else {
      buffer.put(index, value);
    }
  }

  @Override
  public void putInt(long at, int value) {
    int index = locateWrite(at, Integer.BYTES);
    if (address != 0) {
      RawMemory.putInt(address + start + at, value);
    } else {
      Words.putInt(buffer, index, value);
    }
  }

  @Override
  public void putLong(long at, long value) {
    int index = locateWrite(at, Long.BYTES);
    if (address != 0) {
      RawMemory.putLong(address + start + at, value);
    } else {
      Words.putLong(buffer, index, value);
    }
  }

  @Override
  public void put(long at, byte[] from, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, from.length);
    int index = locateWrite(at, length);
    if (address != 0 && RawMemory.copies(length)) {
      RawMemory.copy(from, RawMemory.offsetOf(offset), null, address + index, length);
    } else {
      buffer.put(index, from, offset, length);
    }
  }

  @Override
  public void put(long at, ByteBuffer from) {
    int length = from.remaining();
    buffer.put(locateWrite(at, length), from, from.position(), length);
  }

  @Override
  void clear(int from, int to) {
    for (int at = from; at < to; at += ZEROS.length) {
      buffer.put(at, ZEROS, 0, Math.min(ZEROS.length, to - at));
    }
  }
}
