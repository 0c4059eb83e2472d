package io.penstock.bench;

import static io.penstock.bench.report.Target.atLeast;
import static java.util.Objects.requireNonNull;

import io.penstock.bench.report.Figure;
import io.penstock.bench.report.Unit;
import io.penstock.bench.work.Metric;
import io.penstock.bench.work.Shape;
import io.penstock.bench.work.Site;
import io.penstock.bench.work.Workload;
import java.util.List;
import java.util.Map;

/** The rows of RSocket over Penstock, against the same program over loopback TCP. */
final class RSocketRows {
  private static final Site SITE = Site.loopback("cma");
  private static final String AGAINST = "RSocket over TCP";

  /** A kind of request, and how many times as fast it should be. */
  private record Kind(String work, Shape shape, double target) {}

  private RSocketRows() {}

  static List<Figure> requests(Contest contest) {
    return compare(
        contest,
        List.of(
            new Kind("64 B requests, 32 at once", CallRows.MANY_SMALL, 3),
            new Kind("one 64 B request", Shape.SMALL, 15)));
  }

  /** Long frames take other paths, which need a whole warm-up of their own. */
  static List<Figure> largeRequests(Contest contest) {
    return compare(
        contest, List.of(new Kind("1 MiB requests, 4 at once", new Shape(1 << 20, 4), 2)));
  }

  private static List<Figure> compare(Contest contest, List<Kind> kinds) {
    contest.reschedule(Schedule::withLongerWarmUp);
    List<Shape> shapes = kinds.stream().map(Kind::shape).toList();
    Map<Shape, Entrant> tcp = contest.peer(Workload.RSOCKET_CALLS, shapes);
    Map<Shape, Entrant> ours =
        contest.enter(contest.start(Workload.RSOCKET_PENSTOCK_CALLS, SITE), shapes);
    contest.run();
    return kinds.stream()
        .map(
            kind ->
                Figure.ratio(
                    "RSocket over `cma`, " + kind.work(),
                    Unit.THOUSANDS_A_SECOND,
                    requireNonNull(ours.get(kind.shape())).each(Metric.RATE),
                    AGAINST,
                    requireNonNull(tcp.get(kind.shape())).each(Metric.RATE),
                    atLeast(kind.target())))
        .toList();
  }

  static List<Figure> stream(Contest contest) {
    Entrant tcp = contest.peer(Workload.RSOCKET_STREAM);
    Entrant ours = contest.enter(contest.start(Workload.RSOCKET_PENSTOCK_STREAM, SITE));
    contest.run();
    return List.of(
        Rows.rates("RSocket over `cma`, a stream of 64 B items", ours, AGAINST, tcp, atLeast(1)));
  }
}
