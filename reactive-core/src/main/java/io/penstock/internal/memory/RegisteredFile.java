package io.penstock.internal.memory;

import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;

/**
 * A file that a program mapped and registered. If it shrinks, JDK 17 ends a copy early and throws
 * an {@link InternalError} at some later point. So the library's copies go through the kernel. The
 * program's own accesses stay as fast, and as unsafe, as those to its buffer.
 */
final class RegisteredFile extends Memory {
  private final ByteBuffer file;

  RegisteredFile(ByteBuffer file) {
    super(file.capacity(), Natives.address(file), file);
    this.file = file;
  }

  @Override
  public void read(long at, ByteBuffer into, int offset, int length) {
    KernelCopy.copy(file, (int) at, into, offset, length);
  }

  @Override
  public void write(long at, ByteBuffer from, int offset, int length) {
    KernelCopy.copy(from, offset, file, (int) at, length);
  }

  @Override
  void write(long at, Memory from, long offset, int length) {
    for (int done = 0, step; done < length; done += step) {
      step = from.contiguous(offset + done, length - done);
      write(at + done, from.view(offset + done, step), 0, step);
    }
  }

  @Override
  public long fetchAdd(long at, long delta) {
    probe(at);
    return super.fetchAdd(at, delta);
  }

  @Override
  public long compareAndSwap(long at, long expected, long value) {
    probe(at);
    return super.compareAndSwap(at, expected, value);
  }

  /**
   * The kernel has no atomic to offer, so this leaves a gap of microseconds in which the file can
   * shrink.
   */
  private void probe(long at) {
    read(at, ByteBuffer.allocate(Long.BYTES), 0, Long.BYTES);
  }
}
