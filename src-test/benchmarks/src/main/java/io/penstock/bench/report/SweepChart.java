package io.penstock.bench.report;

import java.math.BigDecimal;
import java.util.List;

/** Draws rates against the size of a message, which is on a logarithmic scale. */
public final class SweepChart {
  private static final String TITLE = "byte[] messages between two processes, by size";
  private static final List<String> COLOURS = List.of("#1f6fc0", "#8a8a8a", "#e07b1a");
  private static final int WIDTH = 1000;
  private static final int LEFT = 80;
  private static final int RIGHT = 960;
  private static final int TOP = 72;
  private static final int BOTTOM = 400;
  private static final int MARGIN = 20;
  private static final int LABEL_WIDTH = 56;
  private static final int KEY_WIDTH = 150;
  private static final int MOST_STEPS = 8;

  private final Svg svg = new Svg(WIDTH, BOTTOM + 48, TITLE);
  private final List<Curve> curves;
  private final List<Integer> sizes;
  private final long step;
  private final int steps;

  private SweepChart(List<Curve> curves) {
    this.curves = curves;
    sizes = Curve.sizes(curves);
    double highest =
        curves.stream()
            .flatMap(curve -> curve.points().stream())
            .mapToDouble(point -> Spread.of(point.bytesASecond()).high())
            .max()
            .orElseThrow();
    step = roundUp(highest / MOST_STEPS);
    steps = (int) (highest / step) + 1;
  }

  /** Returns an SVG document, for results that have a curve. */
  public static String of(Results results) {
    return new SweepChart(results.curves()).draw();
  }

  /** Rounds up to 1, 2 or 5 times a power of ten. */
  private static long roundUp(double value) {
    long power = 1;
    while (5.0 * power < value) {
      power *= 10;
    }
    return power * (power >= value ? 1 : 2.0 * power >= value ? 2 : 5);
  }

  private long x(int size) {
    double range = Math.log((double) sizes.get(sizes.size() - 1) / sizes.get(0));
    double share = sizes.size() == 1 ? 0.5 : Math.log((double) size / sizes.get(0)) / range;
    return Math.round(LEFT + MARGIN + share * (RIGHT - LEFT - 2 * MARGIN));
  }

  private long y(double rate) {
    return Math.round(BOTTOM - rate / step / steps * (BOTTOM - TOP));
  }

  private String draw() {
    svg.text(12, 22, "start", TITLE + ". Squares: medians. Thin lines: quartiles.");
    axes();
    for (int i = 0; i < curves.size(); i++) {
      String colour = COLOURS.get(i % COLOURS.size());
      int key = LEFT + KEY_WIDTH * i;
      svg.line(key, 44, key + 24, 44, colour);
      svg.text(key + 30, 48, "start", curves.get(i).name());
      plot(curves.get(i), colour);
    }
    return svg.document();
  }

  private void axes() {
    for (int i = 0; i <= steps; i++) {
      long y = y((double) i * step);
      String gigabytes = BigDecimal.valueOf(i * step, 9).stripTrailingZeros().toPlainString();
      svg.box(LEFT, RIGHT, y, 1, i == 0 ? "#666" : "#ddd");
      svg.text(LEFT - 8, y + 4, "end", gigabytes + " GB/s");
    }
    long lastLabel = -LABEL_WIDTH;
    for (int size : sizes) {
      long x = x(size);
      boolean hasRoom = x - lastLabel >= LABEL_WIDTH;
      svg.box(x, x + 1, BOTTOM, hasRoom ? 5 : 21, "#666");
      svg.text(x, BOTTOM + (hasRoom ? 18 : 34), "middle", Size.format(size));
      lastLabel = hasRoom ? x : lastLabel;
    }
  }

  private void plot(Curve curve, String colour) {
    Curve.Point previous = curve.points().get(0);
    for (Curve.Point point : curve.points()) {
      Spread rate = Spread.of(point.bytesASecond());
      long x = x(point.size());
      long y = y(rate.median());
      svg.line(x(previous.size()), y(previous.median()), x, y, colour);
      svg.box(x, x + 1, y(rate.high()), y(rate.low()) - y(rate.high()), colour);
      svg.box(x - 3, x + 4, y - 3, 7, colour);
      previous = point;
    }
  }
}
