package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Slice;
import io.penstock.spi.os.Sizes;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A checked range of a {@link RefCountedMemory}. */
public class RegionSlice implements Slice {
  final RefCountedMemory backing;
  final Memory memory;
  final long start;
  final long length;
  private final boolean borrowed;
  private final boolean deviceAtomics;

  public RegionSlice(RefCountedMemory backing, long start, long length) {
    this(backing, start, length, false);
  }

  RegionSlice(RefCountedMemory backing, long start, long length, boolean deviceAtomics) {
    this.deviceAtomics = deviceAtomics;
    this.backing = backing;
    this.memory = backing.memory();
    this.start = start;
    this.length = length;
    borrowed = !memory.isReserved();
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

  /**
   * Checks an access. A user's own buffer may be freed once its region is, so it is held meanwhile.
   */
  private long enter(long at, long count) {
    long where = locate(at, count);
    if (borrowed && !backing.retain()) {
      throw closed();
    }
    return where;
  }

  private long enterWritable(long at, long count) {
    checkWritable();
    return enter(at, count);
  }

  private long enterAligned(long at) {
    if (((locate(at, Long.BYTES) + memory.misalignment()) & 7) != 0) {
      throw new PenstockException(
          Reason.MISALIGNED,
          "an atomic or ordered access needs an 8-aligned word, and offset "
              + at
              + " is not one in this slice, whose first is at "
              + (-(start + memory.misalignment()) & 7));
    }
    return enter(at, Long.BYTES);
  }

  private long enterAtomic(long at) {
    checkWritable();
    if (deviceAtomics) {
      throw new PenstockException(
          Reason.UNSUPPORTED,
          "a deviceAtomics() region takes atomics only from an RDMA card, whose own need not be atomic against the CPU's; drop the option");
    }
    return enterAligned(at);
  }

  private void leave() {
    if (borrowed) {
      backing.release();
    }
  }

  final void checkWritable() {
    if (!memory.isWritable()) {
      throw new PenstockException(
          Reason.READ_ONLY,
          "the local region is a mapped file or a read-only buffer; use allocate, or register a writable buffer");
    }
  }

  @Override
  public final long size() {
    return length;
  }

  @Override
  public final Slice slice(long offset, long count) {
    return new RegionSlice(
        backing, start + Objects.checkFromIndexSize(offset, count, length), count, deviceAtomics);
  }

  @Override
  public final ByteBuffer asByteBuffer() {
    memory.checkViewable();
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
    long where = enter(at, 1);
    try {
      return memory.getByte(where);
    } finally {
      leave();
    }
  }

  @Override
  public final int getInt(long at) {
    long where = enter(at, Integer.BYTES);
    try {
      return (int) memory.getWord(where, Integer.BYTES);
    } finally {
      leave();
    }
  }

  @Override
  public final long getLong(long at) {
    long where = enter(at, Long.BYTES);
    try {
      return memory.getWord(where, Long.BYTES);
    } finally {
      leave();
    }
  }

  @Override
  public final void get(long at, byte[] into, int offset, int count) {
    long where = enter(at, count);
    try {
      memory.read(where, into, Objects.checkFromIndexSize(offset, count, into.length), count);
    } finally {
      leave();
    }
  }

  @Override
  public final void get(long at, ByteBuffer into) {
    long where = enter(at, into.remaining());
    try {
      memory.get(where, into, into.position(), into.remaining());
    } finally {
      leave();
    }
  }

  @Override
  public final void putByte(long at, byte value) {
    long where = enterWritable(at, 1);
    try {
      memory.putByte(where, value);
    } finally {
      leave();
    }
  }

  @Override
  public final void putInt(long at, int value) {
    long where = enterWritable(at, Integer.BYTES);
    try {
      memory.putWord(where, Integer.BYTES, value);
    } finally {
      leave();
    }
  }

  @Override
  public final void putLong(long at, long value) {
    long where = enterWritable(at, Long.BYTES);
    try {
      memory.putWord(where, Long.BYTES, value);
    } finally {
      leave();
    }
  }

  @Override
  public final void put(long at, byte[] from, int offset, int count) {
    long where = enterWritable(at, count);
    try {
      memory.write(where, from, Objects.checkFromIndexSize(offset, count, from.length), count);
    } finally {
      leave();
    }
  }

  @Override
  public final void put(long at, ByteBuffer from) {
    long where = enterWritable(at, from.remaining());
    try {
      memory.put(where, from, from.position(), from.remaining());
    } finally {
      leave();
    }
  }

  @Override
  public final long getLongAcquire(long at) {
    long where = enterAligned(at);
    try {
      return memory.getAcquire(where);
    } finally {
      leave();
    }
  }

  @Override
  public final void putLongRelease(long at, long value) {
    checkWritable();
    long where = enterAligned(at);
    try {
      memory.setRelease(where, value);
    } finally {
      leave();
    }
  }

  @Override
  public final long fetchAdd(long at, long delta) {
    long where = enterAtomic(at);
    try {
      return memory.fetchAdd(where, delta);
    } finally {
      leave();
    }
  }

  @Override
  public final long compareAndSwap(long at, long expected, long value) {
    long where = enterAtomic(at);
    try {
      return memory.compareAndSwap(where, expected, value);
    } finally {
      leave();
    }
  }
}
