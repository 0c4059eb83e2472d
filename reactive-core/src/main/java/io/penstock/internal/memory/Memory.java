package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Off-heap bytes addressed by {@code long}, as one or more direct buffers. Callers check bounds.
 * The subclasses are files, whose pages can vanish; a copy to or from one may throw.
 */
public sealed class Memory permits FilePages {
  private static final int CHUNK_SHIFT = 30;

  /** The largest region. */
  public static final long MAX_SIZE = 1L << 46;

  private final ByteBuffer[] chunks;

  /** The chunk, if there is just one. */
  private final @Nullable ByteBuffer only;

  private final int shift;
  private final long size;
  private final long address;
  private final @Nullable Reservation reservation;

  /** Keeps a mapping's addresses until no buffer over them is reachable. */
  private static final class Reservation implements Runnable {
    final Mapping mapping;

    /** Whether a program may touch it after its close, through a buffer or a racing access. */
    final boolean visible;

    private final AtomicInteger views = new AtomicInteger();

    Reservation(Mapping mapping, boolean visible) {
      this.visible = visible;
      this.mapping = mapping;
    }

    ByteBuffer view(long offset, int length) {
      ByteBuffer view = mapping.view(offset, length);
      views.incrementAndGet();
      // Slices and duplicates keep the buffer that they came from reachable.
      Collected.CLEANER.register(view, this);
      return view;
    }

    @Override
    public void run() {
      if (views.decrementAndGet() == 0) {
        mapping.unmap();
      }
    }
  }

  private interface Chunker {
    ByteBuffer chunk(long offset, int length);
  }

  private Memory(long size, long address, @Nullable Reservation reservation, Chunker chunker) {
    this.size = size;
    this.address = address;
    this.reservation = reservation;
    shift = size <= Integer.MAX_VALUE ? CHUNK_SHIFT + 1 : CHUNK_SHIFT;
    chunks = new ByteBuffer[(int) (Math.max(size - 1, 0) >> shift) + 1];
    for (int i = 0; i < chunks.length; i++) {
      long offset = (long) i << shift;
      chunks[i] = chunker.chunk(offset, (int) Math.min(size - offset, 1L << shift));
    }
    only = chunks.length == 1 ? chunks[0] : null;
  }

  /** For a file, which no other memory may copy from directly. */
  Memory(long size, long address, ByteBuffer chunk) {
    this.size = size;
    this.address = address;
    reservation = null;
    shift = CHUNK_SHIFT + 1;
    chunks = new ByteBuffer[] {chunk};
    only = null;
  }

  /** Returns the error of an access to a part of a file that is gone. */
  public static PenstockException fault(String detail) {
    return new PenstockException(
        Reason.TRANSPORT_ERROR,
        "a region's file has shrunk or cannot be read ("
            + detail
            + "); replace a file by renaming another over it, and never truncate it while it is a region");
  }

  /**
   * Returns the error of an operation whose copy threw, as one from a closed {@code Arena} does.
   */
  public static PenstockException failure(Throwable thrown) {
    if (thrown instanceof PenstockException own) {
      return own;
    }
    return thrown instanceof OutOfMemoryError
        ? new PenstockException(
            Reason.OUT_OF_RESOURCES, "the operation met " + thrown + "; raise -Xmx", thrown)
        : new PenstockException(
            Reason.TRANSPORT_ERROR,
            "the operation met "
                + thrown
                + "; a registered buffer must stay valid until its region's onClose()",
            thrown);
  }

  /** Throws unless a region can have this size. */
  public static void checkSize(long size) {
    if (size < 0 || size > MAX_SIZE) {
      throw new PenstockException(
          size < 0 ? Reason.INVALID_ARGUMENT : Reason.OUT_OF_RESOURCES,
          "a region's size must be from 0 to " + Sizes.format(MAX_SIZE) + ", not " + size);
    }
  }

  /** Returns zeroed private memory for a region. */
  static Memory allocate(long size) {
    return allocate(size, true);
  }

  /**
   * Returns zeroed memory for the library's own use, which must not be touched after it is freed.
   */
  public static Memory allocateInternal(long size) {
    return allocate(size, false);
  }

  private static Memory allocate(long size, boolean visible) {
    if (Natives.isAvailable()) {
      return reserve(new Reservation(Mapping.anonymous(size), visible), size);
    }
    try {
      return new Memory(size, 0, null, (offset, length) -> Natives.scratch(length));
    } catch (OutOfMemoryError e) {
      throw new PenstockException(
          Reason.OUT_OF_RESOURCES,
          "cannot allocate "
              + Sizes.format(size)
              + " of direct buffers; raise -XX:MaxDirectMemorySize",
          e);
    }
  }

  /** Takes over a mapping, which is unmapped once no view of it is reachable. */
  static Memory reserve(Mapping mapping, long size) {
    return reserve(new Reservation(mapping, true), size);
  }

  private static Memory reserve(Reservation reservation, long size) {
    return new Memory(size, reservation.mapping.address(), reservation, reservation::view);
  }

  /** Views a mapping that the caller unmaps, and that no user ever sees. */
  public static Memory over(Mapping mapping, long size) {
    return new Memory(size, mapping.address(), null, mapping::view);
  }

  /** Views a direct buffer from its position to its limit. */
  static Memory over(ByteBuffer direct) {
    ByteBuffer view = direct.slice().order(ByteOrder.LITTLE_ENDIAN);
    if (DirectBuffers.isFile(view)) {
      if (!Natives.isAvailable()) {
        throw new PenstockException(
            Reason.UNSUPPORTED,
            "without native code, a buffer over a file could crash the JVM once the file shrinks; use map, or allocate");
      }
      return new RegisteredFile(view);
    }
    return new Memory(
        view.capacity(),
        Natives.isAvailable() ? Natives.address(view) : 0,
        null,
        (offset, length) -> view);
  }

  public long size() {
    return size;
  }

  /** Returns the address of the first byte, or 0 without native code. */
  public long address() {
    return address;
  }

  /** Returns how far the first byte lies beyond an 8-aligned address. */
  public int misalignment() {
    return chunks[0].alignmentOffset(0, Long.BYTES);
  }

  /** Returns whether the addresses stay valid for as long as this is reachable. */
  boolean isReserved() {
    return reservation != null;
  }

  /** Returns how much memory was allocated for it, in whole pages; 0 if it is another's. */
  long footprint() {
    return reservation == null ? 0 : reservation.mapping.footprint(size);
  }

  /** Returns whether this is a file, so that an access can fail at any time. */
  public final boolean mayFault() {
    return getClass() != Memory.class;
  }

  /** Pins all of it for a device. {@code UNSUPPORTED} means that it is to be copied instead. */
  Registration registerWith(Registrar device, Set<Registrar.Access> access) {
    return register(device, 0, size, access);
  }

  /** Lets peers write a range, until the result is closed. */
  public Registration openForWriting(Registrar device, long offset, int length) {
    return register(
        device,
        offset,
        length,
        Set.of(Registrar.Access.LOCAL_WRITE, Registrar.Access.REMOTE_WRITE));
  }

  private Registration register(
      Registrar device, long offset, long length, Set<Registrar.Access> access) {
    Set<Registrar.Access> wanted = EnumSet.noneOf(Registrar.Access.class);
    wanted.addAll(access);
    // The library reads its own memory only once it has heard that a transfer is complete. A
    // program may watch a region for the last of several puts.
    if (reservation != null && !reservation.visible) {
      wanted.add(Registrar.Access.ANY_ORDER);
    }
    return device.register(address + offset, length, wanted);
  }

  /** Throws unless a program may have a {@link #view}. */
  void checkViewable() {}

  boolean isWritable() {
    return !chunks[0].isReadOnly();
  }

  /** Gives back what was allocated. Late accesses to a region meet zeros, never a fault. */
  void free() {
    try {
      if (reservation != null && reservation.visible) {
        reservation.mapping.dropPages();
      } else if (reservation != null) {
        reservation.mapping.unmap();
      }
    } finally {
      Reference.reachabilityFence(chunks);
    }
  }

  /** Returns the buffer that holds a byte. The first one holds all, up to 2 GiB. */
  public ByteBuffer chunk(long at) {
    return chunks[(int) (at >>> shift)];
  }

  /** Returns where a byte lies in its {@link #chunk}. */
  public int index(long at) {
    return (int) (at & ((1L << shift) - 1));
  }

  /** Returns how many of these bytes lie in the chunk of the first. */
  public int contiguous(long at, long length) {
    return (int) Math.min(length, chunk(at).capacity() - index(at));
  }

  /** Returns a little-endian buffer of its own over a range. */
  public ByteBuffer view(long at, int length) {
    if (length == 0) {
      return chunks[0].slice(0, 0).order(ByteOrder.LITTLE_ENDIAN);
    }
    if (contiguous(at, length) == length) {
      return chunk(at).slice(index(at), length).order(ByteOrder.LITTLE_ENDIAN);
    }
    if (reservation == null) {
      throw new PenstockException(
          Reason.UNSUPPORTED,
          "without native code, a buffer cannot cross a multiple of 1 GiB in a region above 2 GiB; take one on each side");
    }
    try {
      return reservation.view(at, length);
    } finally {
      Reference.reachabilityFence(chunks);
    }
  }

  byte getByte(long at) {
    return chunk(at).get(index(at));
  }

  void putByte(long at, byte value) {
    chunk(at).put(index(at), value);
  }

  /** Reads 4 or 8 bytes. */
  long getWord(long at, int width) {
    if (contiguous(at, width) == width) {
      return width == Long.BYTES ? chunk(at).getLong(index(at)) : chunk(at).getInt(index(at));
    }
    long value = 0;
    for (int i = 0; i < width; i++) {
      value |= (getByte(at + i) & 0xFFL) << (i * 8);
    }
    return value;
  }

  /** Writes 4 or 8 bytes. */
  void putWord(long at, int width, long value) {
    if (contiguous(at, width) < width) {
      for (int i = 0; i < width; i++) {
        putByte(at + i, (byte) (value >>> (i * 8)));
      }
    } else if (width == Long.BYTES) {
      chunk(at).putLong(index(at), value);
    } else {
      chunk(at).putInt(index(at), (int) value);
    }
  }

  public long getAcquire(long at) {
    return Words.getAcquire(chunk(at), index(at));
  }

  void setRelease(long at, long value) {
    Words.setRelease(chunk(at), index(at), value);
  }

  public long fetchAdd(long at, long delta) {
    return Words.getAndAdd(chunk(at), index(at), delta);
  }

  public long compareAndSwap(long at, long expected, long value) {
    return Words.compareAndExchange(chunk(at), index(at), expected, value);
  }

  void read(long at, byte[] into, int offset, int length) {
    for (int done = 0, step; done < length; done += step) {
      step = contiguous(at + done, length - done);
      chunk(at + done).get(index(at + done), into, offset + done, step);
    }
  }

  void write(long at, byte[] from, int offset, int length) {
    for (int done = 0, step; done < length; done += step) {
      step = contiguous(at + done, length - done);
      chunk(at + done).put(index(at + done), from, offset + done, step);
    }
  }

  /** Copies out to a buffer of the library's. */
  public void read(long at, ByteBuffer into, int offset, int length) {
    get(at, into, offset, length);
  }

  /** Copies in from a buffer of the library's. */
  public void write(long at, ByteBuffer from, int offset, int length) {
    put(at, from, offset, length);
  }

  /** Copies out to a program's buffer. */
  void get(long at, ByteBuffer into, int offset, int length) {
    for (int done = 0, step; done < length; done += step) {
      step = contiguous(at + done, length - done);
      into.put(offset + done, chunk(at + done), index(at + done), step);
    }
  }

  /** Copies in from a program's buffer. */
  void put(long at, ByteBuffer from, int offset, int length) {
    for (int done = 0, step; done < length; done += step) {
      step = contiguous(at + done, length - done);
      chunk(at + done).put(index(at + done), from, offset + done, step);
    }
  }

  void write(long at, Memory from, long offset, int length) {
    if (only != null && from.only != null) {
      only.put((int) at, from.only, (int) offset, length);
      return;
    }
    for (int done = 0, step; done < length; done += step) {
      step = contiguous(at + done, length - done);
      from.read(offset + done, chunk(at + done), index(at + done), step);
    }
  }
}
