package io.penstock.bench.report;

import java.util.List;

/** The quartiles of some rounds. */
public record Spread(double low, double median, double high) {
  public static Spread of(List<Double> values) {
    double[] sorted = values.stream().mapToDouble(Double::doubleValue).sorted().toArray();
    return new Spread(quantile(sorted, 0.25), quantile(sorted, 0.5), quantile(sorted, 0.75));
  }

  private static double quantile(double[] sorted, double fraction) {
    double place = fraction * (sorted.length - 1);
    double below = sorted[(int) Math.floor(place)];
    return below + (sorted[(int) Math.ceil(place)] - below) * (place - Math.floor(place));
  }
}
