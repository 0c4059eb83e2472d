package io.penstock.internal.codec;

import static java.util.Objects.requireNonNull;

import io.penstock.MutableBytes;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A whole array as {@link MutableBytes}, valid for good and on any thread. */
public final class ArrayBytes implements MutableBytes {
  private final byte[] array;

  public ArrayBytes(byte[] array) {
    this.array = requireNonNull(array, "array");
  }

  private int index(long at, int count) {
    return (int) Objects.checkFromIndexSize(at, count, array.length);
  }

  @Override
  public long size() {
    return array.length;
  }

  @Override
  public byte getByte(long at) {
    return array[index(at, 1)];
  }

  @Override
  public int getInt(long at) {
    return Words.getInt(array, index(at, Integer.BYTES));
  }

  @Override
  public long getLong(long at) {
    return Words.getLong(array, index(at, Long.BYTES));
  }

  @Override
  public void get(long at, byte[] into, int offset, int length) {
    System.arraycopy(array, index(at, length), into, offset, length);
  }

  @Override
  public void get(long at, ByteBuffer into) {
    into.put(into.position(), array, index(at, into.remaining()), into.remaining());
  }

  @Override
  public void putByte(long at, byte value) {
    array[index(at, 1)] = value;
  }

  @Override
  public void putInt(long at, int value) {
    Words.putInt(array, index(at, Integer.BYTES), value);
  }

  @Override
  public void putLong(long at, long value) {
    Words.putLong(array, index(at, Long.BYTES), value);
  }

  @Override
  public void put(long at, byte[] from, int offset, int length) {
    System.arraycopy(from, offset, array, index(at, length), length);
  }

  @Override
  public void put(long at, ByteBuffer from) {
    from.get(from.position(), array, index(at, from.remaining()), from.remaining());
  }
}
