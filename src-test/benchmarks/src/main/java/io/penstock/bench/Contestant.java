package io.penstock.bench;

import io.penstock.bench.work.Metric;
import java.util.List;
import java.util.Map;

/** Something that can run rounds, and uses no CPU between them. */
interface Contestant {
  /** Runs this many operations, and returns at least their {@link Metric#RATE}. */
  Map<Metric, Double> run(long count);

  /** Returns what a note calls it. */
  default String name() {
    return String.join(" and ", pairs().stream().map(JvmPair::name).toList());
  }

  /** Returns the JVMs that it runs on; none for a native program, which needs no warming up. */
  default List<JvmPair> pairs() {
    return List.of();
  }

  /** Returns the CPU time of the processes that it keeps between rounds. */
  default long cpuNanos() {
    return pairs().stream().mapToLong(JvmPair::cpuNanos).sum();
  }
}
