package io.penstock.internal.memory;

import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Copies through a pipe, so that a page which is gone is an {@code EFAULT} and no {@code SIGBUS}.
 * Unlike {@code process_vm_readv}, no sandbox denies it. Thread-safe.
 */
final class KernelCopy {
  private static final int O_NONBLOCK_CLOEXEC = 0x80800;
  private static final int PIPE_CAPACITY = 64 << 10;

  /** Empty pipes, which stay open: as many as threads have ever copied at once. */
  private static final Queue<Pipe> IDLE = new ConcurrentLinkedQueue<>();

  private record Pipe(int out, int in) {}

  private KernelCopy() {}

  /** Copies between ranges of two buffers, or throws with part of the target written. */
  static void copy(ByteBuffer from, int fromAt, ByteBuffer into, int intoAt, int length) {
    Libc libc = Natives.libc();
    Pipe pipe = take();
    try {
      for (int done = 0, step; done < length; done += step) {
        step = Math.min(length - done, PIPE_CAPACITY);
        step = (int) libc.write(pipe.in(), from.slice(fromAt + done, step), step);
        if (step <= 0 || libc.read(pipe.out(), into.slice(intoAt + done, step), step) != step) {
          throw Memory.fault("EFAULT");
        }
      }
    } catch (Throwable e) {
      // What is left in the pipe must not reach the next copy.
      libc.close(pipe.in());
      libc.close(pipe.out());
      throw e;
    }
    IDLE.add(pipe);
  }

  private static Pipe take() {
    Pipe idle = IDLE.poll();
    if (idle != null) {
      return idle;
    }
    int[] ends = new int[2];
    if (Natives.libc().pipe2(ends, O_NONBLOCK_CLOEXEC) < 0) {
      throw Errno.failure(Reason.OUT_OF_RESOURCES, "pipe2");
    }
    return new Pipe(ends[0], ends[1]);
  }
}
