package io.penstock.bench;

import io.penstock.bench.work.Metric;
import java.util.Map;

/** Something that can run rounds, and uses no CPU between them. */
interface Contestant extends AutoCloseable {
  /** Runs this many operations, and returns at least their {@link Metric#RATE}. */
  Map<Metric, Double> run(long count);

  /** Returns whether it runs on a JIT compiler, and so needs warming up. */
  default boolean isJvm() {
    return false;
  }

  /** Returns the CPU time of the processes that it keeps between rounds. */
  default long cpuNanos() {
    return 0;
  }

  @Override
  default void close() {}
}
