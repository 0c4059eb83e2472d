package io.penstock.bench;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code ./bench}. */
@Command(
    name = "./bench",
    sortOptions = false,
    description = "Measures Penstock beside Aeron, UCX and RSocket. See docs/performance.md.")
final class Options {
  @Parameters(
      paramLabel = "ROW",
      completionCandidates = RowNames.class,
      description = "Rows to run (default all): ${COMPLETION-CANDIDATES}.")
  List<String> rows = new ArrayList<>();

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Timed rounds (default ${DEFAULT-VALUE}).")
  int rounds = 13;

  @Option(
      names = "--round-ms",
      paramLabel = "MS",
      description = "Length of a round (default ${DEFAULT-VALUE}).")
  int roundMillis = 150;

  @Option(
      names = "--warm-up-ms",
      paramLabel = "MS",
      description = "Longest warm-up of a contestant (default ${DEFAULT-VALUE}).")
  int warmUpMillis = 8000;

  @Option(names = "--no-peers", description = "Runs only Penstock.")
  boolean noPeers;

  @Option(
      names = "--jvm",
      paramLabel = "FLAG",
      description = "A flag for Penstock's JVMs; repeatable. {} becomes the process's name.")
  List<String> jvmFlags = new ArrayList<>();

  @Option(
      names = "--wrap",
      paramLabel = "COMMAND",
      description = "Starts Penstock's JVMs under a command, such as 'perf record -o {}.data'.")
  String wrap = "";

  @Option(
      names = "--output",
      paramLabel = "DIR",
      description = "Where the JSON and the chart go (default ${DEFAULT-VALUE}).")
  Path output = Path.of("target", "bench");

  @Option(
      names = "--publish",
      description = "Runs nothing; writes the last run into docs/performance.md.")
  boolean publish;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Shows this help.")
  boolean help;

  static final class RowNames implements Iterable<String> {
    @Override
    public Iterator<String> iterator() {
      return Rows.all().keySet().iterator();
    }
  }

  void validate() {
    Set<String> known = Rows.all().keySet();
    for (String row : rows) {
      if (!known.contains(row)) {
        throw new IllegalArgumentException(
            "there is no row " + row + "; the rows are " + String.join(", ", known));
      }
    }
    if (rounds < 1 || roundMillis < 1 || roundMillis > 60_000 || warmUpMillis < 0) {
      throw new IllegalArgumentException(
          "--rounds must be 1 or more, --round-ms 1 to 60000, and --warm-up-ms 0 or more");
    }
    if (publish && !rows.isEmpty()) {
      throw new IllegalArgumentException("--publish takes no rows; run them first, then publish");
    }
  }

  Duration roundLength() {
    return Duration.ofMillis(roundMillis);
  }

  Duration warmUp() {
    return Duration.ofMillis(warmUpMillis);
  }

  List<String> wrapper() {
    return wrap.isBlank() ? List.of() : List.of(wrap.strip().split("\\s+", -1));
  }
}
