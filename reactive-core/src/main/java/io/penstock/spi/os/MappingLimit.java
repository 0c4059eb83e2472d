package io.penstock.spi.os;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the process clear of {@code vm.max_map_count}, at which the JVM aborts when it next grows
 * its heap or starts a thread. Counting the process's mappings takes time in proportion to their
 * number, so each count allows a batch of changes. Thread-safe.
 */
final class MappingLimit {
  /** What is left to the JVM and the rest of the process. */
  private static final int HEADROOM = 4096;

  private static final int O_RDONLY_CLOEXEC = 0x80000;
  private static final int MIN_BATCH = 1024;
  private static final long REFUSAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private static long allowed;
  private static long counted;
  private static long limit;
  private static long nextCountNanos = System.nanoTime();
  private static boolean shrunk;

  private MappingLimit() {}

  /**
   * Returns whether there is room for a new mapping. It counts again if any has gone since a
   * refusal.
   */
  static synchronized boolean allowsMapping() {
    return allowsChange(shrunk);
  }

  /**
   * Returns whether there is room to replace or remove a range, which may split a mapping in three.
   */
  static synchronized boolean allowsSplit() {
    return allowsChange(false);
  }

  static synchronized void onUnmapped() {
    shrunk = true;
  }

  private static boolean allowsChange(boolean countNow) {
    if (allowed == 0 && (countNow || System.nanoTime() - nextCountNanos >= 0)) {
      count();
    }
    if (allowed == 0) {
      return false;
    }
    allowed--;
    return true;
  }

  private static void count() {
    try {
      limit = Long.parseLong(Files.readAllLines(Path.of("/proc/sys/vm/max_map_count")).get(0));
      counted = countMappings();
      long room = limit - Math.min(HEADROOM, limit / 8) - counted;
      allowed = Math.max(0, Math.min(room / 2, Math.max(MIN_BATCH, counted / 16)));
    } catch (IOException unknown) {
      // Without /proc or a free descriptor, the kernel's own refusal is all there is.
      allowed = MIN_BATCH;
    }
    shrunk = false;
    nextCountNanos = System.nanoTime() + (allowed == 0 ? REFUSAL_NANOS : 0);
  }

  /**
   * The kernel makes this text from memory, so a progress thread may read it. It goes through the C
   * library, since BlockHound would take a read of the JDK's for a wait and fail the connection.
   */
  private static long countMappings() throws IOException {
    Libc libc = Natives.libc();
    int maps = libc.open("/proc/self/maps\0".getBytes(StandardCharsets.US_ASCII), O_RDONLY_CLOEXEC);
    if (maps < 0) {
      throw new IOException(Errno.describe("open", Natives.errno()));
    }
    try {
      long lines = 0;
      ByteBuffer text = ByteBuffer.allocate(8192);
      for (long length; (length = libc.read(maps, text, text.capacity())) > 0; ) {
        for (int i = 0; i < length; i++) {
          lines += text.get(i) == '\n' ? 1 : 0;
        }
      }
      return lines;
    } finally {
      libc.close(maps);
    }
  }

  static synchronized PenstockException refusal() {
    return new PenstockException(
        Reason.OUT_OF_RESOURCES,
        "the process has "
            + counted
            + " mappings, and the JVM aborts at vm.max_map_count, which is "
            + limit
            + "; close regions, slice fewer and larger ones, or raise it with sysctl");
  }
}
