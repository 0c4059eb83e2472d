package io.penstock.bench.report;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** Draws each ratio as a bar on a logarithmic scale, on which right is better for Penstock. */
public final class Chart {
  private static final int WIDTH = 1000;
  private static final int LEFT = 540;
  private static final int RIGHT = 920;
  private static final int TOP = 64;
  private static final int LINE = 24;

  private final Svg svg;
  private final List<Figure> figures;
  private int lowestPower = -1;
  private int highestPower = 1;

  private Chart(Results results) {
    figures = results.figures().stream().filter(figure -> figure.ratio() != null).toList();
    svg =
        new Svg(
            WIDTH,
            TOP + LINE * figures.size() + 32,
            "Penstock's speed as a multiple of each peer's");
    for (Figure figure : figures) {
      Spread ratio = requireNonNull(figure.ratio());
      include(advantage(figure, ratio.low()));
      include(advantage(figure, ratio.high()));
      if (figure.target() != null) {
        include(advantage(figure, figure.target().bound()));
      }
    }
  }

  /** Returns an SVG document. */
  public static String of(Results results) {
    return new Chart(results).draw();
  }

  private static double advantage(Figure figure, double ratio) {
    return figure.unit() == Unit.MICROSECONDS ? 1 / ratio : ratio;
  }

  private static double log2(double value) {
    return Math.log(value) / Math.log(2);
  }

  private void include(double advantage) {
    lowestPower = Math.min(lowestPower, (int) Math.floor(log2(advantage)));
    highestPower = Math.max(highestPower, (int) Math.ceil(log2(advantage)));
  }

  private long x(double advantage) {
    double share = (log2(advantage) - lowestPower) / (highestPower - lowestPower);
    return Math.round(LEFT + share * (RIGHT - LEFT));
  }

  private String draw() {
    int bottom = TOP + LINE * figures.size();
    svg.text(
        12, 22, "start", "Penstock's speed as a multiple of the other's (latency ratios inverted)");
    svg.text(
        12,
        42,
        "start",
        "Bar: median; blue met its target, orange is short, grey has none."
            + " Thin line: quartiles. Black mark: target.");
    for (int power = lowestPower; power <= highestPower; power++) {
      long x = x(Math.pow(2, power));
      svg.box(x, x + 1, TOP, bottom - TOP, power == 0 ? "#666" : "#ddd");
      // On a long axis, every second label is all that fits.
      if (power % 2 == 0 || highestPower - lowestPower <= 10) {
        svg.text(x, bottom + 18, "middle", power < 0 ? "1/" + (1 << -power) : (1 << power) + "×");
      }
    }
    for (int i = 0; i < figures.size(); i++) {
      bar(figures.get(i), TOP + LINE * i + LINE / 2);
    }
    return svg.document();
  }

  private void bar(Figure figure, int y) {
    Spread ratio = requireNonNull(figure.ratio());
    double median = advantage(figure, ratio.median());
    String colour =
        switch (figure.verdict()) {
          case "met" -> "#4c9be0";
          case "short" -> "#f0963c";
          default -> "#b4b4b4";
        };
    svg.text(LEFT - 12, y + 4, "end", figure.work() + " / " + requireNonNull(figure.against()));
    svg.box(x(1), x(median), y - 7, 14, colour);
    svg.box(x(advantage(figure, ratio.low())), x(advantage(figure, ratio.high())), y, 1, "#222");
    if (figure.target() != null) {
      long x = x(advantage(figure, figure.target().bound()));
      svg.box(x - 1, x + 1, y - 10, 20, "#000");
    }
    svg.text(WIDTH - 12, y + 4, "end", Unit.digits(median) + "×");
  }
}
