package io.penstock.bench;

import io.penstock.bench.work.Metric;
import io.penstock.bench.work.Shape;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Several pairs at work at once. Their rate runs from the first start to the last end. */
record Pairs(List<JvmPair> pairs) implements Contestant {
  @Override
  public Map<Metric, Double> run(long count) {
    long each = Math.max(1, count / pairs.size());
    pairs.forEach(pair -> pair.prepare(each, Shape.SMALL));
    pairs.forEach(JvmPair::begin);
    long start = Long.MAX_VALUE;
    long end = Long.MIN_VALUE;
    for (JvmPair pair : pairs) {
      JvmPair.Span span = pair.end();
      start = Math.min(start, span.startNanos());
      end = Math.max(end, span.endNanos());
    }
    Map<Metric, Double> metrics = new EnumMap<>(Metric.class);
    for (JvmPair pair : pairs) {
      metrics.merge(Metric.COMPILATION, pair.check().get(Metric.COMPILATION), Double::sum);
    }
    metrics.put(Metric.RATE, each * pairs.size() * 1e9 / (end - start));
    return metrics;
  }
}
