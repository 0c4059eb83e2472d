package io.penstock.bench.report;

/** The bound that a figure's median must keep. */
public record Target(double bound, boolean isUpper) {
  public static Target atLeast(double bound) {
    return new Target(bound, false);
  }

  public static Target atMost(double bound) {
    return new Target(bound, true);
  }

  boolean isMetBy(double value) {
    return isUpper ? value <= bound : value >= bound;
  }
}
