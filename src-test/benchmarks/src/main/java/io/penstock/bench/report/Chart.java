package io.penstock.bench.report;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** Draws each ratio as a bar on a logarithmic scale, on which right is better for Penstock. */
public final class Chart {
  private static final int WIDTH = 1000;
  private static final int LEFT = 500;
  private static final int RIGHT = 920;
  private static final int TOP = 64;
  private static final int LINE = 24;

  private final StringBuilder svg = new StringBuilder();
  private final List<Figure> figures;
  private int lowestPower = -1;
  private int highestPower = 1;

  private Chart(Results results) {
    figures = results.figures().stream().filter(figure -> figure.ratio() != null).toList();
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
    svg.append("<svg xmlns='http://www.w3.org/2000/svg' role='img' font-family='sans-serif'")
        .append(" font-size='12' viewBox='0 0 " + WIDTH + " " + (bottom + 32) + "'>\n")
        .append("<title>Penstock's speed as a multiple of each peer's</title>\n");
    box(0, WIDTH, 0, bottom + 32, "#fff");
    text(
        12, 22, "start", "Penstock's speed as a multiple of the other's (latency ratios inverted)");
    text(
        12,
        42,
        "start",
        "Bar: median; blue met its target, orange is short, grey has none."
            + " Thin line: quartiles. Black mark: target.");
    for (int power = lowestPower; power <= highestPower; power++) {
      long x = x(Math.pow(2, power));
      box(x, x + 1, TOP, bottom - TOP, power == 0 ? "#666" : "#ddd");
      text(x, bottom + 18, "middle", power < 0 ? "1/" + (1 << -power) : (1 << power) + "×");
    }
    for (int i = 0; i < figures.size(); i++) {
      bar(figures.get(i), TOP + LINE * i + LINE / 2);
    }
    return svg + "</svg>\n";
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
    text(
        LEFT - 12,
        y + 4,
        "end",
        figure.work().replace("`", "") + " / " + requireNonNull(figure.against()).replace("`", ""));
    box(x(1), x(median), y - 7, 14, colour);
    box(x(advantage(figure, ratio.low())), x(advantage(figure, ratio.high())), y, 1, "#222");
    if (figure.target() != null) {
      long x = x(advantage(figure, figure.target().bound()));
      box(x - 1, x + 1, y - 10, 20, "#000");
    }
    text(WIDTH - 12, y + 4, "end", Unit.digits(median) + "×");
  }

  private void box(long from, long to, int y, int height, String colour) {
    svg.append("<rect x='" + Math.min(from, to) + "' y='" + y + "' width='" + Math.abs(to - from))
        .append("' height='" + height + "' fill='" + colour + "'/>\n");
  }

  private void text(long x, int y, String anchor, String words) {
    svg.append("<text x='" + x + "' y='" + y + "' text-anchor='" + anchor + "'>")
        .append(words.replace("&", "&amp;").replace("<", "&lt;"))
        .append("</text>\n");
  }
}
