package io.penstock.bench.work;

import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.util.function.Supplier;

/** Finds how much heap the benchmark's own objects take on this JVM. */
final class Allocations {
  private static final int SAMPLES = 64;

  private Allocations() {}

  /** Returns the bytes that one call of a function allocates. Its first call is not counted. */
  static long of(Supplier<Object> make) {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    Object[] kept = new Object[SAMPLES];
    kept[0] = make.get();
    long before = threads.getCurrentThreadAllocatedBytes();
    try {
      for (int i = 0; i < kept.length; i++) {
        kept[i] = make.get();
      }
      return (threads.getCurrentThreadAllocatedBytes() - before) / kept.length;
    } finally {
      Reference.reachabilityFence(kept);
    }
  }

  /** Returns what an array takes beyond its content, if its length is a multiple of 8. */
  static long arrayHeader() {
    return of(() -> new byte[Long.BYTES]) - Long.BYTES;
  }
}
