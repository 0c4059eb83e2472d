package io.penstock.cma;

import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;

/** The two {@code iovec} lists of one cross-memory call. Ranges that touch become one. */
final class VectorBatch {
  /** The kernel's limit for each list. */
  static final int MAX_VECTORS = 1024;

  private static final int IOVEC = 16;
  private static final int LENGTH = 8;

  /** One cross-memory call: it returns the bytes moved, or minus the errno. */
  interface Call {
    long run(boolean write, long local, int localCount, long remote, int remoteCount);
  }

  private final Call call;
  private final Vectors local;
  private final Vectors remote;
  private long calls;

  private static final class Vectors {
    final ByteBuffer memory;
    final long address;
    int first;
    int count;
    long end;

    Vectors(int capacity) {
      memory = Natives.scratch(capacity * IOVEC);
      address = Natives.address(memory);
    }

    void add(long start, int length) {
      if (count > 0 && start == end) {
        int at = (count - 1) * IOVEC + LENGTH;
        Words.putLong(memory, at, Words.getLong(memory, at) + length);
      } else {
        Words.putLong(memory, count * IOVEC, start);
        Words.putLong(memory, count++ * IOVEC + LENGTH, length);
      }
      end = start + length;
    }

    void skip(long bytes) {
      for (long left = bytes; left > 0; first++) {
        int at = first * IOVEC;
        long length = Words.getLong(memory, at + LENGTH);
        if (left < length) {
          Words.putLong(memory, at, Words.getLong(memory, at) + left);
          Words.putLong(memory, at + LENGTH, length - left);
          return;
        }
        left -= length;
      }
    }
  }

  VectorBatch(int pid, int capacity) {
    this(kernel(pid), capacity);
  }

  VectorBatch(Call call, int capacity) {
    this.call = call;
    local = new Vectors(capacity);
    remote = new Vectors(capacity);
  }

  static Call kernel(int pid) {
    Libc libc = Natives.libc();
    return (write, local, localCount, remote, remoteCount) -> {
      long moved =
          write
              ? libc.process_vm_writev(pid, local, localCount, remote, remoteCount, 0, 0)
              : libc.process_vm_readv(pid, local, localCount, remote, remoteCount, 0, 0);
      return moved < 0 ? -Natives.errno() : moved;
    };
  }

  static String callName(boolean write) {
    return write ? "process_vm_writev" : "process_vm_readv";
  }

  /** Returns whether one more remote range with this many local ones fits. */
  boolean hasRoom(int localRanges) {
    return local.count + localRanges <= MAX_VECTORS && remote.count < MAX_VECTORS;
  }

  void addLocal(long address, int length) {
    local.add(address, length);
  }

  void addRemote(long address, int length) {
    remote.add(address, length);
  }

  long calls() {
    return calls;
  }

  /** Moves all the bytes, empties the batch, and returns 0 or the errno. */
  int run(boolean write) {
    int errno = 0;
    while (errno == 0 && local.first < local.count) {
      calls++;
      // The kernel may stop anywhere, even inside a range; an error then comes with the next call.
      long moved =
          call.run(
              write,
              local.address + (long) local.first * IOVEC,
              local.count - local.first,
              remote.address + (long) remote.first * IOVEC,
              remote.count - remote.first);
      if (moved > 0) {
        local.skip(moved);
        remote.skip(moved);
      } else {
        errno = moved == 0 ? Errno.EINVAL : (int) -moved;
      }
    }
    clear();
    return errno;
  }

  void clear() {
    local.first = 0;
    local.count = 0;
    remote.first = 0;
    remote.count = 0;
  }
}
