package io.penstock.bench.work;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** The latencies of one round. */
final class Latencies {
  private final Histogram nanos = new Histogram(TimeUnit.MINUTES.toNanos(10), 3);

  void reset() {
    nanos.reset();
  }

  void record(long elapsedNanos) {
    nanos.recordValue(elapsedNanos);
  }

  Map<Metric, Double> percentiles() {
    return Map.of(
        Metric.P50, nanos.getValueAtPercentile(50) / 1e3,
        Metric.P99, nanos.getValueAtPercentile(99) / 1e3);
  }
}
