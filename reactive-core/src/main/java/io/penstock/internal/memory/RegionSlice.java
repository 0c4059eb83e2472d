package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Slice;
import io.penstock.internal.sys.Sizes;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A checked range of a {@link Backing}. */
public class RegionSlice implements Slice {
  final Backing backing;
  final Memory memory;
  final long start;
  final long length;

  public RegionSlice(Backing backing, long start, long length) {
    this.backing = backing;
    this.memory = backing.memory();
    this.start = start;
    this.length = length;
  }

  static PenstockException closed() {
    return new PenstockException(
        Reason.REGION_CLOSED,
        "the local region is closed; keep it open while its slices are in use");
  }

  private long locate(long at, long count) {
    if (!backing.isOpen()) {
      throw closed();
    }
    return start + Objects.checkFromIndexSize(at, count, length);
  }

  private long locateWritable(long at, long count) {
    checkWritable();
    return locate(at, count);
  }

  final void checkWritable() {
    if (!memory.isWritable()) {
      throw new PenstockException(
          Reason.READ_ONLY, "the local region is a read-only buffer; register a writable one");
    }
  }

  @Override
  public final long size() {
    return length;
  }

  @Override
  public final Slice slice(long offset, long count) {
    return new RegionSlice(
        backing, start + Objects.checkFromIndexSize(offset, count, length), count);
  }

  @Override
  public final ByteBuffer asByteBuffer() {
    if (length > Integer.MAX_VALUE) {
      throw new PenstockException(
          Reason.TOO_LARGE,
          "a ByteBuffer holds less than 2 GiB, and this slice has "
              + Sizes.format(length)
              + "; take a smaller slice first");
    }
    return memory.view(locate(0, length), (int) length);
  }

  @Override
  public final byte getByte(long at) {
    return memory.getByte(locate(at, 1));
  }

  @Override
  public final int getInt(long at) {
    return (int) memory.getWord(locate(at, Integer.BYTES), Integer.BYTES);
  }

  @Override
  public final long getLong(long at) {
    return memory.getWord(locate(at, Long.BYTES), Long.BYTES);
  }

  @Override
  public final void get(long at, byte[] into, int offset, int count) {
    memory.read(
        locate(at, count), into, Objects.checkFromIndexSize(offset, count, into.length), count);
  }

  @Override
  public final void get(long at, ByteBuffer into) {
    memory.read(locate(at, into.remaining()), into, into.position(), into.remaining());
  }

  @Override
  public final void putByte(long at, byte value) {
    memory.putByte(locateWritable(at, 1), value);
  }

  @Override
  public final void putInt(long at, int value) {
    memory.putWord(locateWritable(at, Integer.BYTES), Integer.BYTES, value);
  }

  @Override
  public final void putLong(long at, long value) {
    memory.putWord(locateWritable(at, Long.BYTES), Long.BYTES, value);
  }

  @Override
  public final void put(long at, byte[] from, int offset, int count) {
    memory.write(
        locateWritable(at, count),
        from,
        Objects.checkFromIndexSize(offset, count, from.length),
        count);
  }

  @Override
  public final void put(long at, ByteBuffer from) {
    memory.write(locateWritable(at, from.remaining()), from, from.position(), from.remaining());
  }
}
