package io.penstock.internal.memory;

import io.penstock.internal.sys.Words;
import java.nio.ByteBuffer;

/**
 * A loan of part of an array, whose words the compiler reaches far more cheaply than a buffer's.
 */
final class ArrayLoan extends Loan {
  private byte[] array = new byte[0];

  void begin(byte[] bytes, int at, int length) {
    if (array != bytes) {
      array = bytes;
    }
    begin(at, length);
  }

  @Override
  public byte getByte(long at) {
    return array[locate(at, 1)];
  }

  @Override
  public int getInt(long at) {
    return Words.getInt(array, locate(at, Integer.BYTES));
  }

  @Override
  public long getLong(long at) {
    return Words.getLong(array, locate(at, Long.BYTES));
  }

  @Override
  public void get(long at, byte[] into, int offset, int length) {
    System.arraycopy(array, locate(at, length), into, offset, length);
  }

  @Override
  public void get(long at, ByteBuffer into) {
    int length = into.remaining();
    into.put(into.position(), array, locate(at, length), length);
  }

  @Override
  public void putByte(long at, byte value) {
    array[locate(at, 1)] = value;
  }

  @Override
  public void putInt(long at, int value) {
    Words.putInt(array, locate(at, Integer.BYTES), value);
  }

  @Override
  public void putLong(long at, long value) {
    Words.putLong(array, locate(at, Long.BYTES), value);
  }

  @Override
  public void put(long at, byte[] from, int offset, int length) {
    System.arraycopy(from, offset, array, locate(at, length), length);
  }

  @Override
  public void put(long at, ByteBuffer from) {
    int length = from.remaining();
    from.get(from.position(), array, locate(at, length), length);
  }
}
