package io.penstock.bench.report;

import java.util.List;

/** One contestant's rate over a range of message sizes, smallest first. */
public record Curve(String name, List<Point> points) {
  /** The rate at one size, in each round. */
  public record Point(int size, List<Double> bytesASecond) {
    public double median() {
      return Spread.of(bytesASecond).median();
    }
  }

  /** Returns every size that some curve has, smallest first. */
  static List<Integer> sizes(List<Curve> curves) {
    return curves.stream()
        .flatMap(curve -> curve.points().stream())
        .map(Point::size)
        .distinct()
        .sorted()
        .toList();
  }
}
