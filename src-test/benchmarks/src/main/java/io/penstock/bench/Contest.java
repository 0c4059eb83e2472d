package io.penstock.bench;

import static java.util.Objects.requireNonNull;

import io.penstock.bench.work.Site;
import io.penstock.bench.work.Workload;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** The contestants of one row: starts them, has them take turns, and ends them. */
final class Contest implements AutoCloseable {
  /** The share of a core that waiting contestants may use before the row gets a note. */
  private static final double MOST_BYSTANDER_CPU = 0.03;

  final Options options;
  final List<String> notes = new ArrayList<>();
  private final List<Contestant> started = new ArrayList<>();
  private final Map<Entrant, Contestant> entrants = new LinkedHashMap<>();

  Contest(Options options) {
    this.options = options;
  }

  /** Starts Penstock's JVMs under a wrapper, without entering them. */
  JvmPair start(String name, Workload workload, Site site, List<String> wrapper) {
    List<String> wrappers = new ArrayList<>(wrapper);
    wrappers.addAll(options.wrapper());
    JvmPair pair =
        new JvmPair(name, workload, site, new JvmPair.Launch(wrappers, options.jvmFlags));
    started.add(pair);
    return pair;
  }

  JvmPair start(Workload workload, Site site) {
    return start(name(workload) + "-" + site.transport(), workload, site, List.of());
  }

  Entrant penstock(Workload workload) {
    return enter(start(workload, Site.loopback("cma")));
  }

  Entrant peer(Workload workload) {
    if (options.noPeers) {
      return new Entrant();
    }
    JvmPair.Launch plain = new JvmPair.Launch(List.of(), List.of());
    JvmPair pair = new JvmPair(name(workload), workload, Site.loopback("none"), plain);
    started.add(pair);
    return enter(pair);
  }

  /** Enters a native program, or notes that it is not installed. */
  Entrant peer(Contestant program) {
    if (options.noPeers) {
      return new Entrant();
    }
    try {
      return enter(program);
    } catch (UncheckedIOException e) {
      note("a peer could not be run: " + e.getMessage());
      return new Entrant();
    }
  }

  /** Warms a contestant up, and gives it a turn in each round. */
  Entrant enter(Contestant contestant) {
    Entrant entrant = new Entrant();
    entrant.warmUp(contestant, options.warmUp());
    entrants.put(entrant, contestant);
    return entrant;
  }

  void note(String note) {
    if (!notes.contains(note)) {
      notes.add(note);
    }
  }

  /** Runs the timed rounds, reversing the order each time so that drift favours nobody. */
  void run() {
    List<Entrant> order = new ArrayList<>(entrants.keySet());
    long bystanderNanos = 0;
    long start = System.nanoTime();
    for (int round = 0; round < options.rounds; round++) {
      for (Entrant entrant : order) {
        Contestant contestant = requireNonNull(entrants.get(entrant));
        long before = cpuNanosBeside(contestant);
        entrant.runTimed(contestant, options.roundLength());
        bystanderNanos += Math.max(0, cpuNanosBeside(contestant) - before);
      }
      Collections.reverse(order);
    }
    double share = (double) bystanderNanos / (System.nanoTime() - start);
    if (share > MOST_BYSTANDER_CPU) {
      note("contestants used " + Math.round(100 * share) + "% of a core while they waited");
    }
  }

  private long cpuNanosBeside(Contestant running) {
    List<? extends Contestant> busy = running instanceof Pairs all ? all.pairs() : List.of(running);
    return started.stream().filter(c -> !busy.contains(c)).mapToLong(Contestant::cpuNanos).sum();
  }

  /** Returns the share of a core that a contestant's processes use while nothing runs. */
  static double idleCpu(Contestant contestant, Duration time) {
    long start = System.nanoTime();
    long before = contestant.cpuNanos();
    for (long left = time.toNanos(); left > 0; left = start + time.toNanos() - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
    return (double) Math.max(0, contestant.cpuNanos() - before) / (System.nanoTime() - start);
  }

  private static String name(Workload workload) {
    return workload.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  @Override
  public void close() {
    started.forEach(Contestant::close);
  }
}
