package io.penstock.bench;

import io.penstock.bench.report.Figure;
import io.penstock.bench.report.Unit;
import io.penstock.bench.work.Metric;

/** The same work on two builds of Penstock, in the same rounds. */
record Baseline(String work, Entrant ours, Entrant other) {
  /** Compares the median latencies if the work has them, and else the rates. */
  Figure figure() {
    boolean isLatency = ours.has(Metric.P50);
    Metric metric = isLatency ? Metric.P50 : Metric.RATE;
    Unit unit = isLatency ? Unit.MICROSECONDS : Unit.THOUSANDS_A_SECOND;
    return Figure.ratio(work, unit, ours.each(metric), "the baseline", other.each(metric), null);
  }
}
