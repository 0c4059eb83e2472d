package io.penstock;

import java.io.OutputStream;
import java.nio.ByteBuffer;

/** Writable {@link Bytes}. */
public interface MutableBytes extends Bytes {
  /** Returns a view of an array, with which to run a codec by itself, as in a test. */
  static MutableBytes wrap(byte[] array) {
    return new io.penstock.internal.codec.ArrayBytes(array);
  }

  /** Writes one byte. */
  void putByte(long at, byte value);

  /** Writes four bytes. */
  void putInt(long at, int value);

  /** Writes eight bytes. */
  void putLong(long at, long value);

  /** Writes a double as eight bytes. */
  default void putDouble(long at, double value) {
    putLong(at, Double.doubleToRawLongBits(value));
  }

  /** Writes an array. */
  default void put(long at, byte[] from) {
    put(at, from, 0, from.length);
  }

  /** Writes a range of an array. */
  void put(long at, byte[] from, int offset, int length);

  /** Writes a buffer from its position to its limit, and changes neither. */
  void put(long at, ByteBuffer from);

  /**
   * Returns a stream that writes these bytes from their start, with the same checks: it does not
   * grow. It need not be flushed or closed.
   */
  default OutputStream asOutputStream() {
    return new io.penstock.internal.codec.BytesOutputStream(this);
  }
}
