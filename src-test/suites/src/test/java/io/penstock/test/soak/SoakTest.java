package io.penstock.test.soak;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Listener;
import io.penstock.test.harness.Footprint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Mixed, checked traffic while peers are killed, paused and restarted. It runs for {@code
 * penstock.test.soakSeconds}, ten minutes by default.
 *
 * <p>A hub in a JVM of its own lives throughout, and must stay flat. Each mode has one spoke; hub
 * and spoke both run a {@link Workload} against the other.
 */
@Tag("long")
class SoakTest {
  private static final Duration LENGTH =
      Duration.ofSeconds(Long.getLong("penstock.test.soakSeconds", 600));
  private static final String[] FIXED_HEAP = {"-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"};

  private final Map<Mode, Peer> spokes = new TreeMap<>();
  private final Map<String, Integer> faults = new TreeMap<>();
  private Rig rig;
  private Peer hub;
  private String address;

  @Test
  void noWrongByteNoHangAndNothingGrows() {
    long seed = Long.getLong("penstock.test.seed", System.nanoTime());
    System.out.println("soak: -Dpenstock.test.seed=" + seed);
    SplittableRandom random = new SplittableRandom(seed);
    try (Rig opened = Rig.open(Mode.selectedWithoutTls().get(0))) {
      rig = opened;
      startHub();
      disturb(random, LENGTH.dividedBy(5));
      Footprint warm = restingFootprint();
      disturb(random, LENGTH.minus(LENGTH.dividedBy(5)));
      Footprint last = restingFootprint();
      System.out.printf(
          "soak: %d s, %s, the hub checked %s%nsoak: from %s%nsoak: to   %s%n",
          LENGTH.toSeconds(), faults, hub.ask(side -> Workload.summary()), warm, last);
      hub.tell(side -> eventually(() -> Footprint.now().assertFlatSince(warm)));
    }
  }

  private void startHub() {
    hub = rig.spawn(List.of(), FIXED_HEAP);
    Mode first = rig.mode();
    address =
        hub.ask(
            side -> {
              side.start(
                  first,
                  builder -> builder.threads(2).allowPtrace().transports("cma", "verbs", "tcp"));
              Workload.offerRegions(side);
              Listener listener = await(side.node().listen(Scale.anyPort()));
              listener.accept().subscribe(endpoint -> Workload.start(endpoint, first));
              return listener.address();
            });
  }

  private void startSpoke(Mode mode) {
    Peer spoke = rig.spawn(List.of(), "-Xmx128m");
    spokes.put(mode, spoke);
    String hubAddress = address;
    spoke.tell(
        side -> {
          side.start(mode, Settings.DEFAULT);
          Workload.offerRegions(side);
          Workload.start(side.connect(hubAddress), mode);
          mode.verify(side.endpoint());
        });
  }

  private void disturb(SplittableRandom random, Duration time) {
    Mode.selectedWithoutTls().forEach(this::startSpoke);
    for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; ) {
      assertProgress();
      Waits.letPass(Duration.ofMillis(random.nextInt(1000)));
      Mode mode = Mode.selectedWithoutTls().get(random.nextInt(spokes.size()));
      Peer spoke = spokes.get(mode);
      String fault =
          List.of("kill", "pause", "pause and kill", "pause hub", "reconnect")
              .get(random.nextInt(5));
      faults.merge(fault, 1, Integer::sum);
      spoke.tell(side -> Workload.assertNoFault());
      if (fault.startsWith("pause")) {
        try (Waits.Release paused = (fault.endsWith("hub") ? hub : spoke).pause()) {
          Waits.letPass(Duration.ofMillis(random.nextInt(1500)));
          if (fault.endsWith("kill")) {
            spoke.kill();
          }
        }
      }
      if (fault.endsWith("kill")) {
        spoke.kill();
        startSpoke(mode);
      } else if (fault.equals("reconnect")) {
        String hubAddress = address;
        int others = spokes.size() - 1;
        spoke.tell(side -> side.endpoint().close());
        // What the old endpoint had posted must not land in the slot after the new one has begun.
        hub.tell(side -> Workload.assertEveryLaneMoves(others));
        spoke.tell(side -> Workload.start(side.connect(hubAddress), mode));
      }
    }
    assertProgress();
  }

  /** Every lane of every live endpoint must move, and those of dead ones must have ended. */
  private void assertProgress() {
    int live = spokes.size();
    hub.tell(side -> Workload.assertEveryLaneMoves(live));
    spokes.values().forEach(spoke -> spoke.tell(side -> Workload.assertEveryLaneMoves(1)));
  }

  private Footprint restingFootprint() {
    spokes.values().forEach(Peer::kill);
    return hub.ask(
        side -> {
          Workload.assertEveryLaneMoves(0);
          eventually(
              () -> assertThat(side.node().stats().regions()).isEqualTo(Workload.OFFERED_REGIONS));
          // The first collection lets cleaners release native memory.
          Resources.liveHeap();
          return Footprint.now();
        });
  }
}
