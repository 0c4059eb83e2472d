package io.penstock.internal.loop;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Warns once, with the stack trace, each time that something holds a progress thread for a second.
 * One thread watches all in the JVM, for as long as there are any. It counts its own looks and not
 * the clock's time, so a pause of the whole process is not blamed on a callback.
 */
final class Watchdog {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final int LOOKS = 4;

  private static final List<Pulse> WATCHED = new CopyOnWriteArrayList<>();
  private static @Nullable Thread watcher;

  private Watchdog() {}

  /** One progress thread's signs of life. */
  static final class Pulse {
    private static final long WAITING = -1;

    /**
     * The middle of an array, so that the thread's frequent stores share no cache line with what
     * other threads read.
     */
    private static final int CELL = 8;

    private final AtomicLongArray cells = new AtomicLongArray(2 * CELL + 1);
    private @Nullable Thread thread;

    // Only the watcher uses these two.
    private long seen;
    private int looks;

    /** Notes that the thread has got on. */
    void beat() {
      long next = cells.getPlain(CELL - 1) + 1;
      cells.setPlain(CELL - 1, next);
      cells.setOpaque(CELL, next);
    }

    /** Notes that the thread sleeps, until its next beat. */
    void rest() {
      cells.setOpaque(CELL, WAITING);
    }

    private void look() {
      long now = cells.getOpaque(CELL);
      looks = now == seen && now != WAITING ? Math.min(looks, LOOKS) + 1 : 0;
      seen = now;
      if (looks == LOOKS && thread != null) {
        Throwable where = new Throwable("what " + thread.getName() + " is doing");
        where.setStackTrace(thread.getStackTrace());
        LOG.warn(
            "the progress thread {} has been held for a second, and all its endpoints stand still; move slow work away with publishOn or subscribeOn",
            thread.getName(),
            where);
      }
    }
  }

  /** Watches the calling thread. */
  static synchronized void add(Pulse pulse) {
    pulse.thread = Thread.currentThread();
    WATCHED.add(pulse);
    if (watcher == null) {
      Thread thread = new Thread(null, Watchdog::watch, "penstock-watchdog", 0, false);
      thread.setDaemon(true);
      thread.start();
      watcher = thread;
    }
  }

  static synchronized void remove(Pulse pulse) {
    WATCHED.remove(pulse);
    if (WATCHED.isEmpty()) {
      LockSupport.unpark(watcher);
      watcher = null;
    }
  }

  private static synchronized boolean isWatcher() {
    return watcher == Thread.currentThread();
  }

  @SuppressWarnings("EmptyCatch")
  private static void watch() {
    while (isWatcher()) {
      try {
        WATCHED.forEach(Pulse::look);
      } catch (Throwable e) {
        // The heap is full or the logger fails, so there is no way to say so. The next look may
        // work.
      }
      LockSupport.parkNanos(LOOK_NANOS);
    }
  }
}
