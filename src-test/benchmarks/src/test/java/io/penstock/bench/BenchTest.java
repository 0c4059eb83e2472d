package io.penstock.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.penstock.bench.report.Figure;
import io.penstock.bench.report.Page;
import io.penstock.bench.report.Results;
import io.penstock.bench.report.Spread;
import io.penstock.bench.report.Target;
import io.penstock.bench.report.Unit;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("once")
@Tag("slow")
class BenchTest {
  private static final List<String> ORDER = List.of("first", "second");

  @TempDir Path directory;
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  private int bench(String arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of(arguments.split(" ", -1)));
    words.add("--output=" + directory);
    return Bench.run(
        new PrintStream(printed, true, StandardCharsets.UTF_8), words.toArray(String[]::new));
  }

  @Test
  void runsARowBetweenTwoProcesses() throws IOException {
    assertThat(bench("arrays --no-peers --rounds=2 --round-ms=10 --warm-up-ms=0")).isZero();

    Figure figure = Results.read(directory.resolve(Bench.JSON)).rows().get(0).figures().get(0);
    assertThat(figure.ours()).hasSize(2).allMatch(rate -> rate > 0);
    assertThat(printed.toString(StandardCharsets.UTF_8)).contains(figure.work(), "not compared");
    assertThat(directory.resolve("chart.svg")).content().startsWith("<svg");
  }

  @Test
  void reportsARowThatFails() throws IOException {
    assertThat(bench("arrays --no-peers --jvm=-XX:+NoSuchFlag")).isEqualTo(1);
    assertThat(printed.toString(StandardCharsets.UTF_8)).contains("`arrays`: failed");
  }

  @Test
  void refusesAnUnknownRow() throws IOException {
    assertThat(bench("nonsense")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--sizes=60", "--sizes=1g", "--library=no.jar", "--baseline=no.jar"})
  void refusesABadOption(String option) throws IOException {
    assertThat(bench("arrays " + option)).isEqualTo(2);
  }

  @Test
  void anotherBuildTakesThePlaceOfTheLibraryOnly() {
    String own =
        "/a/benchmarks/target/classes:/a/reactive-core/target/classes:/m/reactor-core-3.jar:/m/cma-publisher-2.jar";

    assertThat(ClassPath.withLibrary(own, "old.jar"))
        .isEqualTo("old.jar:/a/benchmarks/target/classes:/m/reactor-core-3.jar");
  }

  @Test
  void judgesTheMedianOfEachRoundsRatio() {
    List<Double> ours = List.of(10.0, 30.0, 20.0);
    List<Double> theirs = List.of(5.0, 10.0, 40.0);

    Figure met = Figure.ratio("work", Unit.CALLS, ours, "peer", theirs, Target.atLeast(2));
    Figure missed = Figure.ratio("work", Unit.CALLS, ours, "peer", theirs, Target.atMost(1.9));

    assertThat(met.ratio()).isEqualTo(new Spread(1.25, 2, 2.5));
    assertThat(met.verdict()).isEqualTo("met");
    assertThat(missed.verdict()).isEqualTo("short");
  }

  @Test
  void publishingReplacesOnlyTheRowsThatRan() throws IOException {
    Path page = directory.resolve("performance.md");
    Files.writeString(
        page, "above\n<!-- begin: written by ./bench --publish -->\n<!-- end -->\nbelow\n");

    Page.publish(results("here", row("first", 3), row("second", 5)), ORDER, directory);
    Page.publish(results("here", row("second", 7)), ORDER, directory);

    assertThat(page)
        .content()
        .startsWith("above")
        .endsWith("below\n")
        .contains("3.00×", "7.00×")
        .doesNotContain("5.00×");
    assertThat(directory.resolve("performance.svg")).content().contains("3.00×", "7.00×");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Page.publish(results("there", row("second", 9)), ORDER, directory))
        .withMessageContaining("another machine");
  }

  private static Results results(String machine, Results.Row... rows) {
    return new Results(machine, "method", true, List.of(rows));
  }

  private static Results.Row row(String name, double ratio) {
    Figure figure = Figure.ratio(name, Unit.CALLS, List.of(2 * ratio), "peer", List.of(2.0), null);
    return new Results.Row(name, false, List.of(figure), List.of());
  }
}
