package io.penstock.internal.memory;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A file that {@link Node#map} opened. Touching a page beyond a file's end is a {@code SIGBUS},
 * which the JVM reports late or not at all. So the JVM never touches the mapping: it reads the
 * file, and only the kernel and devices use the address.
 */
final class FileMemory extends Memory {
  /**
   * The most that is read at a time, since a read into the heap goes through a copy of that size.
   */
  private static final int MAX_READ = 256 << 10;

  /** The bytes of all files that devices have pinned. */
  private static final AtomicLong PINNED = new AtomicLong();

  private final ReadOnlyFile file;
  private final AtomicLong pinned = new AtomicLong();

  FileMemory(ReadOnlyFile file) {
    super(file.size(), file.address(), ByteBuffer.allocateDirect(0).asReadOnlyBuffer());
    this.file = file;
  }

  @Override
  public int misalignment() {
    return 0;
  }

  @Override
  void free() {
    PINNED.addAndGet(-pinned.get());
    file.close();
  }

  /**
   * Pinning reads the whole file and keeps it in memory, and without a limit on locked memory
   * nothing else would stop that.
   */
  @Override
  Registration registerWith(Registrar device, Set<Registrar.Access> access) {
    try {
      if (PINNED.addAndGet(size()) > HostMemory.LIMIT / 4) {
        throw new PenstockException(
            Reason.UNSUPPORTED,
            "with this file of "
                + Sizes.format(size())
                + ", pinned files would take more than a quarter of the memory");
      }
      Registration registration = super.registerWith(device, access);
      pinned.addAndGet(size());
      return registration;
    } catch (PenstockException e) {
      PINNED.addAndGet(-size());
      throw e.reason() == Reason.OUT_OF_RESOURCES
          ? new PenstockException(Reason.UNSUPPORTED, e.getMessage(), e)
          : e;
    }
  }

  @Override
  public int contiguous(long at, long length) {
    return (int) Math.min(length, Integer.MAX_VALUE);
  }

  @Override
  void checkViewable() {
    throw new PenstockException(
        Reason.UNSUPPORTED,
        "a mapped file gives no ByteBuffer, since touching one could crash the JVM once the file shrinks or the region closes; use get or asInputStream");
  }

  @Override
  byte getByte(long at) {
    return (byte) getWord(at, 1);
  }

  @Override
  long getWord(long at, int width) {
    byte[] word = new byte[Long.BYTES];
    read(at, word, 0, width);
    return Words.getLong(word, 0);
  }

  @Override
  long getAcquire(long at) {
    long word = getWord(at, Long.BYTES);
    VarHandle.acquireFence();
    return word;
  }

  @Override
  void read(long at, byte[] into, int offset, int length) {
    read(at, ByteBuffer.wrap(into), offset, length);
  }

  /** The kernel would write to a program's buffer even if it is read-only or has been freed. */
  @Override
  void get(long at, ByteBuffer into, int offset, int length) {
    byte[] bytes = new byte[Math.min(length, MAX_READ)];
    for (int done = 0, step; done < length; done += step) {
      step = Math.min(length - done, bytes.length);
      read(at + done, bytes, 0, step);
      into.put(offset + done, bytes, 0, step);
    }
  }

  @Override
  public void read(long at, ByteBuffer into, int offset, int length) {
    for (int done = 0, step; done < length; done += step) {
      ByteBuffer part = into.slice(offset + done, Math.min(length - done, MAX_READ));
      try {
        step = file.read(at + done, part);
        if (step <= 0) {
          throw new IOException(
              "it has no byte at " + (at + done) + ", and had " + size() + " bytes");
        }
      } catch (IOException e) {
        // A native read into the heap leaves what its copy happened to hold.
        part.put(new byte[part.capacity()]);
        throw fault(String.valueOf(e.getMessage()));
      }
    }
  }
}
