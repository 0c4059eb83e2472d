package io.penstock.spi.os;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The addresses of closed regions, which stay mapped while a buffer over them is reachable. The
 * kernel joins those that touch into one mapping, and unmapping them in the collector's order would
 * split that into thousands. So a range between two others waits for one of them. Thread-safe.
 */
final class RetiredRanges {
  /** A range of this length is worth a split. */
  private static final long MAX_WAITING = 1L << 30;

  private static final long PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final int MAX_WAITS = 20;

  /** A range is {@code joined} if it may still be part of a mapping of open regions. */
  private record Range(long start, long end, boolean reachable, boolean joined) {}

  private static final TreeMap<Long, Range> BY_START = new TreeMap<>();
  private static boolean addedSinceCollection;
  private static long releases;

  private RetiredRanges() {}

  static synchronized void add(long start, long length, boolean joined) {
    BY_START.put(start, new Range(start, start + length, true, joined));
    addedSinceCollection = true;
  }

  /** Notes that nothing can reach a range any more, and unmaps what it can. */
  static synchronized void release(long address) {
    long start = address;
    Range released = requireNonNull(BY_START.remove(address));
    long end = released.end();
    boolean joined = released.joined();
    Range below = endingAt(start);
    if (below != null && !below.reachable()) {
      start = below.start();
      joined |= below.joined();
      BY_START.remove(start);
    }
    Range above = BY_START.get(end);
    if (above != null && !above.reachable()) {
      BY_START.remove(end);
      end = above.end();
      joined |= above.joined();
    }
    boolean between = endingAt(start) != null && BY_START.containsKey(end);
    boolean waits =
        (between && end - start < MAX_WAITING)
            || ((between || joined) && !MappingLimit.allowsSplit());
    if (waits || Natives.libc().munmap(start, end - start) != 0) {
      BY_START.put(start, new Range(start, end, false, joined));
    } else {
      MappingLimit.onUnmapped();
    }
    releases++;
  }

  private static @Nullable Range endingAt(long address) {
    Map.Entry<Long, Range> lower = BY_START.lowerEntry(address);
    return lower != null && lower.getValue().end() == address ? lower.getValue() : null;
  }

  /**
   * Runs the collector, as the JDK does when direct buffers run out, and waits a second at most for
   * it to release ranges. Returns false at once if no region has closed since the last time.
   */
  static boolean collect() {
    synchronized (RetiredRanges.class) {
      if (!addedSinceCollection) {
        return false;
      }
      addedSinceCollection = false;
    }
    System.gc();
    for (long waits = 0, seen = -1; waits < MAX_WAITS && seen != releases(); waits++) {
      seen = releases();
      LockSupport.parkNanos(PATIENCE_NANOS);
    }
    return true;
  }

  private static synchronized long releases() {
    return releases;
  }
}
