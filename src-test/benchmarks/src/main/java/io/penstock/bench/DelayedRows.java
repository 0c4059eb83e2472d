package io.penstock.bench;

import static io.penstock.bench.report.Size.KIB;
import static io.penstock.bench.report.Size.MIB;

import io.penstock.bench.report.Figure;
import io.penstock.bench.report.Size;
import io.penstock.bench.report.Target;
import io.penstock.bench.report.Unit;
import io.penstock.bench.work.Shape;
import io.penstock.bench.work.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The rows on a long link: one lane of arrays, against what puts reach on such a link. */
final class DelayedRows {
  private static final Duration DELAY = Duration.ofMillis(5);
  private static final List<Integer> SIZES = List.of(KIB, 8 * KIB, 64 * KIB, 300 * KIB, MIB);

  private DelayedRows() {}

  static List<Figure> stream(Contest contest) {
    return measure(contest, "`stream`", Workload.ARRAY_STREAM);
  }

  static List<Figure> id(Contest contest) {
    return measure(contest, "`send`", Workload.ARRAYS);
  }

  private static List<Figure> measure(Contest contest, String lane, Workload workload) {
    // A round must last for many round trips, since a window takes several to grow.
    contest.reschedule(usual -> usual.withFewerRounds(4).withLongerRounds(7));
    Entrant puts = contest.enter(contest.startDelayed(Workload.LARGE_PUTS, DELAY));
    Map<Shape, Entrant> lanes =
        contest.enter(contest.startDelayed(workload, DELAY), contest.options.shapesOr(SIZES));
    contest.run();
    List<Figure> figures = new ArrayList<>();
    lanes.forEach(
        (shape, ours) ->
            figures.add(
                Figure.ratio(
                    lane
                        + " of "
                        + Size.format(shape.size())
                        + " items, "
                        + DELAY.toMillis()
                        + " ms each way",
                    Unit.MEGABYTES_A_SECOND,
                    ours.bytesASecond(shape.size()),
                    "1 MiB put on that link",
                    puts.bytesASecond(MIB),
                    Target.atLeast(0.5))));
    return figures;
  }
}
