package io.penstock.bench.work;

/** What a round measures. */
public enum Metric {
  /** Messages or operations a second. */
  RATE,
  /** Median latency, in microseconds. */
  P50,
  /** 99th percentile of latency, in microseconds. */
  P99,
  /** Heap bytes allocated for each operation, by all threads. */
  ALLOCATION,
  /** Native calls of the transport for each operation. */
  NATIVE_CALLS,
  /** Resident bytes for each idle endpoint. */
  RESIDENT,
  /** Milliseconds that the JIT compilers worked. */
  COMPILATION
}
