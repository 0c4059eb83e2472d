package io.penstock.bench.report;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Writes results as a Markdown table, aligned so that it also reads well on a terminal. */
public final class Table {
  private static final List<String> HEADER =
      List.of("Work", "Penstock", "Against", "Theirs", "Ratio", "Spread", "Target", "Result");

  private Table() {}

  /** Returns the tables, the rows' notes, and the lines on method and machine. */
  public static String of(Results results) {
    List<List<String>> lines = new ArrayList<>(List.of(HEADER));
    results.figures().forEach(figure -> lines.add(cells(figure)));
    StringBuilder text = new StringBuilder(aligned(lines));
    if (!results.curves().isEmpty()) {
      text.append(aligned(bySize(results.curves())));
    }
    for (Results.Row row : results.rows()) {
      row.notes().forEach(note -> text.append("- `" + row.name() + "`: " + note + "\n"));
    }
    return text + "- Method: " + results.method() + "\n- Machine: " + results.machine() + "\n";
  }

  private static List<List<String>> bySize(List<Curve> curves) {
    List<String> header = new ArrayList<>(List.of("`byte[]` messages"));
    curves.forEach(curve -> header.add(curve.name()));
    List<List<String>> lines = new ArrayList<>(List.of(header));
    for (int size : Curve.sizes(curves)) {
      List<String> line = new ArrayList<>(List.of(Size.format(size)));
      curves.forEach(curve -> line.add(rateAt(curve, size)));
      lines.add(line);
    }
    return lines;
  }

  private static String rateAt(Curve curve, int size) {
    return curve.points().stream()
        .filter(point -> point.size() == size)
        .map(point -> Unit.MEGABYTES_A_SECOND.format(point.median()))
        .findFirst()
        .orElse("");
  }

  /** Returns a table whose header is the first line, with an empty line after it. */
  private static String aligned(List<List<String>> cells) {
    List<List<String>> lines = new ArrayList<>(cells);
    int[] widths = new int[lines.get(0).size()];
    for (List<String> line : lines) {
      Arrays.setAll(widths, column -> Math.max(widths[column], line.get(column).length()));
    }
    lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());

    StringBuilder text = new StringBuilder();
    for (List<String> line : lines) {
      for (int column = 0; column < widths.length; column++) {
        String cell = line.get(column);
        text.append("| ").append(cell).append(" ".repeat(widths[column] - cell.length() + 1));
      }
      text.append("|\n");
    }
    return text + "\n";
  }

  private static List<String> cells(Figure figure) {
    Unit unit = figure.unit();
    Spread ours = Spread.of(figure.ours());
    Spread ratio = figure.ratio();
    String spread = "";
    if (figure.ours().size() > 1) {
      spread =
          ratio == null
              ? unit.format(ours.low()) + " to " + unit.format(ours.high())
              : Unit.digits(ratio.low()) + " to " + Unit.digits(ratio.high());
    }
    return List.of(
        figure.work(),
        unit.format(ours.median()),
        Objects.requireNonNullElse(figure.against(), ""),
        figure.theirs().isEmpty() ? "" : unit.format(Spread.of(figure.theirs()).median()),
        ratio == null ? "" : Unit.digits(ratio.median()) + "×",
        spread,
        target(figure),
        figure.verdict());
  }

  private static String target(Figure figure) {
    Target target = figure.target();
    if (target == null) {
      return "";
    }
    String bound =
        figure.against() == null
            ? figure.unit().format(target.bound())
            : BigDecimal.valueOf(target.bound()).stripTrailingZeros().toPlainString() + "×";
    return (target.isUpper() ? "≤ " : "≥ ") + bound;
  }
}
