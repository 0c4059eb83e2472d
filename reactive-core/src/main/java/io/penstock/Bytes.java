package io.penstock;

import java.io.InputStream;
import java.nio.ByteBuffer;

/**
 * Readable bytes. Numbers are little-endian and need no alignment. An access out of range throws
 * {@link IndexOutOfBoundsException}; one to a closed region, or outside the encoder or decoder call
 * that lent the bytes, throws {@link PenstockException}.
 */
public interface Bytes {
  /** Returns the number of bytes. */
  long size();

  /** Reads one byte. */
  byte getByte(long at);

  /** Reads four bytes. */
  int getInt(long at);

  /** Reads eight bytes. */
  long getLong(long at);

  /** Reads eight bytes as a double. */
  default double getDouble(long at) {
    return Double.longBitsToDouble(getLong(at));
  }

  /** Fills an array. */
  default void get(long at, byte[] into) {
    get(at, into, 0, into.length);
  }

  /** Fills a range of an array. */
  void get(long at, byte[] into, int offset, int length);

  /** Fills a buffer from its position to its limit, and changes neither. */
  void get(long at, ByteBuffer into);

  /** Returns a copy of all the bytes, of which there must be fewer than 2 GiB. */
  default byte[] toArray() {
    byte[] copy = new byte[Math.toIntExact(size())];
    get(0, copy, 0, copy.length);
    return copy;
  }

  /**
   * Returns a stream that reads these bytes from their start, with the same checks. It copies
   * nothing beforehand, and need not be closed.
   */
  default InputStream asInputStream() {
    return new io.penstock.internal.codec.BytesInputStream(this);
  }
}
