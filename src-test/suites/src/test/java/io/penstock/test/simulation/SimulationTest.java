package io.penstock.test.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Kind;
import io.penstock.Stats;
import io.penstock.Tier;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs core over a simulated card. Repeat one run with {@code -Dpenstock.simulation.seed=N}. */
class SimulationTest {
  @Test
  void theModelHolds() {
    Long chosen = Long.getLong("penstock.simulation.seed");
    if (chosen != null) {
      check(chosen);
      return;
    }
    List<Stats> all = new ArrayList<>();
    for (long seed = 0; seed < 1000; seed++) {
      all.addAll(check(seed).stats());
    }
    assertThat(all).as("runs that met NO_RESOURCE").anyMatch(stats -> stats.noResourceCount() > 0);
    for (Kind kind : List.of(Kind.SEND, Kind.PUT, Kind.GET)) {
      for (Tier tier : Tier.values()) {
        assertThat(all)
            .as("runs with %s in %s", kind, tier)
            .anyMatch(stats -> stats.operations(kind, tier) > 0);
      }
    }
  }

  @Test
  void aSeedRepeatsItsRun() {
    assertThat(check(12).stats().toString()).isEqualTo(check(12).stats().toString());
  }

  @Test
  @Tag("long")
  void theModelHoldsForAHundredThousandSeeds() {
    for (long seed = 0; seed < 100_000; seed++) {
      check(seed);
    }
  }

  private static Run check(long seed) {
    Run run = new Run(seed);
    List<String> faults;
    try {
      faults = run.faults();
    } catch (RuntimeException e) {
      throw new AssertionError("seed " + seed + " threw", e);
    }
    assertThat(faults).as("faults of seed %d", seed).isEmpty();
    return run;
  }
}
