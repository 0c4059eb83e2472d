package io.penstock.cma;

import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A second thread that takes half of each long transfer, because the kernel copies on the caller's
 * core alone. It runs only while such transfers follow each other closely, and stands aside when no
 * core is free for it. The caller always sees its half end, so it changes nothing about order or
 * lifetimes.
 */
final class CopyHelper {
  /** The shortest transfer that is worth splitting. */
  static final int MIN_LENGTH = 512 << 10;

  /** What {@link #finish} returns if the helper had not begun, so that the caller must copy. */
  static final int NOT_TAKEN = -1;

  /** How long the helper waits for more, and how soon a second transfer must follow to wake it. */
  private static final long SPIN_NANOS = 200_000;

  private static final long REST_NANOS = 20_000_000;
  private static final int MAX_LOSSES = 8;

  // A caller takes FREE to RESERVED, and then sets OFFERED, or FREE if it offers nothing. From
  // OFFERED, either the helper wins with TAKEN and later sets DONE, or the caller takes the offer
  // back with RESERVED. Only the caller that holds the helper sets FREE.
  private static final int FREE = 0;
  private static final int RESERVED = 1;
  private static final int OFFERED = 2;
  private static final int TAKEN = 3;
  private static final int DONE = 4;

  private final AtomicInteger state = new AtomicInteger(FREE);
  private volatile boolean spinning;
  private volatile boolean closed;
  private volatile @Nullable Thread thread;

  // These belong to whoever moved the state last.
  private VectorBatch batch = new VectorBatch(0, 1);
  private boolean write;
  private int errno;
  private long offeredNanos = System.nanoTime() - SPIN_NANOS;
  private long restUntilNanos = offeredNanos;
  private int losses;

  /**
   * Offers a filled batch. If this returns true, the caller copies its own half and calls {@link
   * #finish}.
   */
  boolean offer(VectorBatch half, boolean writes) {
    // All progress threads of a node share the helper. One that finds it busy copies alone.
    if (!state.compareAndSet(FREE, RESERVED)) {
      return false;
    }
    long now = System.nanoTime();
    boolean streaming = now - offeredNanos < SPIN_NANOS;
    boolean resting = now - restUntilNanos < 0;
    offeredNanos = now;
    if (spinning && !resting) {
      batch = half;
      write = writes;
      // This store publishes batch and write. The helper may have stopped spinning since the check,
      // which is harmless: finish takes the offer back.
      state.set(OFFERED);
      return true;
    }
    try {
      if (streaming && !resting) {
        wake();
      }
    } finally {
      state.set(FREE);
    }
    return false;
  }

  private void wake() {
    if (thread != null) {
      LockSupport.unpark(thread);
    } else {
      Thread started = new Thread(null, this::run, "penstock-cma-copy", 0, false);
      started.setDaemon(true);
      thread = started;
      started.start();
    }
  }

  /** Waits for the offered batch, and returns 0, its errno, or {@link #NOT_TAKEN}. */
  int finish() {
    long ownDone = System.nanoTime();
    long ownNanos = ownDone - offeredNanos;
    // This races with the helper's move to TAKEN, so exactly one thread copies the half. Once the
    // helper has it, the wait has no time limit, because the kernel is using the memory.
    boolean taken = !state.compareAndSet(OFFERED, RESERVED);
    while (taken && state.get() != DONE) {
      if (System.nanoTime() - ownDone > ownNanos) {
        Natives.libc().sched_yield();
      }
    }
    long now = System.nanoTime();
    long waited = now - ownDone;
    losses =
        !taken
            ? losses + 1
            : waited > ownNanos
                ? losses + (int) Math.min(MAX_LOSSES, waited / (ownNanos + 1))
                : Math.max(0, losses - 1);
    if (losses >= MAX_LOSSES) {
      losses = 0;
      restUntilNanos = now + REST_NANOS;
    }
    offeredNanos = now;
    // Read before FREE, after which another caller's copy may overwrite errno.
    int result = taken ? errno : NOT_TAKEN;
    state.set(FREE);
    return result;
  }

  private void run() {
    while (!closed) {
      spinning = true;
      for (long idleSince = System.nanoTime(); System.nanoTime() - idleSince < SPIN_NANOS; ) {
        if (state.get() == OFFERED && state.compareAndSet(OFFERED, TAKEN)) {
          copy();
          idleSince = System.nanoTime();
        } else {
          Natives.libc().sched_yield();
        }
      }
      spinning = false;
      LockSupport.park(this);
    }
  }

  private void copy() {
    // If the call throws, the caller must still see DONE, and must not see success.
    errno = Errno.EINVAL;
    try {
      errno = batch.run(write);
    } finally {
      state.set(DONE);
    }
  }

  void close() {
    closed = true;
    LockSupport.unpark(thread);
  }
}
