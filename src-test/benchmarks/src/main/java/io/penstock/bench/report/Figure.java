package io.penstock.bench.report;

import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One line of the table.
 *
 * @param against what Penstock is compared with; null if the target bounds its own value
 * @param ours Penstock's value in each round
 * @param theirs the other's value in the same rounds; empty if it did not run
 * @param ratio of ours to theirs, round by round; null if there is none
 * @param target null for a line that only informs
 */
public record Figure(
    String work,
    Unit unit,
    @Nullable String against,
    List<Double> ours,
    List<Double> theirs,
    @Nullable Spread ratio,
    @Nullable Target target) {

  /** Returns a comparison. Each ratio is between neighbouring rounds. */
  public static Figure ratio(
      String work,
      Unit unit,
      List<Double> ours,
      String against,
      List<Double> theirs,
      @Nullable Target target) {
    List<Double> ratios =
        IntStream.range(0, theirs.size()).mapToObj(i -> ours.get(i) / theirs.get(i)).toList();
    return new Figure(
        work, unit, against, ours, theirs, ratios.isEmpty() ? null : Spread.of(ratios), target);
  }

  /** Returns a figure of Penstock alone. */
  public static Figure alone(String work, Unit unit, List<Double> ours, @Nullable Target target) {
    return new Figure(work, unit, null, ours, List.of(), null, target);
  }

  /** Returns {@code met}, {@code short}, {@code not compared}, or nothing if there is no target. */
  public String verdict() {
    if (target == null) {
      return "";
    }
    Spread judged = against == null ? Spread.of(ours) : ratio;
    if (judged == null) {
      return "not compared";
    }
    return target.isMetBy(judged.median()) ? "met" : "short";
  }
}
