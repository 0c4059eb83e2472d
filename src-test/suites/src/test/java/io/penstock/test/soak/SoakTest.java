package io.penstock.test.soak;

import static io.penstock.test.harness.Waits.eventually;

import io.penstock.test.harness.Footprint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.ArrayList;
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
 * <p>A {@link Hub} in a JVM of its own lives throughout, and must stay flat. Each mode has a {@link
 * Spoke}. Two more have a secret, and run on Netty's loops. Hub and spoke both run a {@link
 * Workload} against the other, beside a {@link Crowd}.
 */
@Tag("long")
@Tag("alone")
class SoakTest {
  private static final Duration LENGTH =
      Duration.ofSeconds(Long.getLong("penstock.test.soakSeconds", 600));

  /**
   * Without the second compiler, TLS is so slow that a round trip under this load takes seconds.
   */
  static final String OPTIMIZED = "-XX:TieredStopAtLevel=4";

  /** Unless it always compacts, the collector leaves up to 5% of the heap dead but counted. */
  private static final String[] HUB_OPTIONS = {
    Hub.hosting(Hub.HOSTED),
    OPTIMIZED,
    "-Xms256m",
    "-Xmx256m",
    "-XX:+AlwaysPreTouch",
    "-XX:MarkSweepAlwaysCompactCount=1"
  };

  private static final List<String> FAULTS =
      List.of(
          "kill", "pause", "pause and kill", "pause hub", "reconnect", "pause crowd", "kill crowd");

  private final List<Spoke> spokes = new ArrayList<>();
  private final Map<String, Integer> faults = new TreeMap<>();
  private Rig rig;
  private Peer hub;
  private Peer crowd;

  @Test
  void noWrongByteNoHangAndNothingGrows() {
    long seed = Long.getLong("penstock.test.seed", System.nanoTime());
    System.out.println("soak: -Dpenstock.test.seed=" + seed);
    SplittableRandom random = new SplittableRandom(seed);
    try (Rig opened = Rig.open(Mode.selected().get(0))) {
      rig = opened;
      startHub(Mode.selected());
      disturb(random, LENGTH.dividedBy(5));
      Footprint warm = restingFootprint();
      disturb(random, LENGTH.minus(LENGTH.dividedBy(5)));
      Footprint last = restingFootprint();
      System.out.printf(
          "soak: %d s with %s%nsoak: %s, the hub checked %s%nsoak: from %s%nsoak: to   %s%n",
          LENGTH.toSeconds(), spokes, faults, hub.ask(side -> Workload.summary()), warm, last);
      hub.tell(side -> eventually(() -> Footprint.now().assertFlatSince(warm)));
    }
  }

  private void startHub(List<Mode> modes) {
    List<Mode> guarded = List.of(Mode.CMA, Mode.TCP);
    hub = rig.spawn(List.of(), HUB_OPTIONS);
    int count = modes.size() + guarded.size();
    hub.tell(side -> side.keep(Hub.class, new Hub(side, count)));
    modes.forEach(mode -> spokes.add(new Spoke(rig, mode, false, spokes.size(), hub)));
    guarded.forEach(mode -> spokes.add(new Spoke(rig, mode, true, spokes.size(), hub)));
  }

  private void startCrowd() {
    String address = hub.ask(side -> side.kept(Hub.class).crowdAddress);
    crowd = rig.spawn(List.of(), "-Xmx256m", OPTIMIZED);
    crowd.tell(side -> side.keep(Crowd.class, new Crowd(side, address)));
  }

  private void disturb(SplittableRandom random, Duration time) {
    startCrowd();
    spokes.forEach(Spoke::start);
    for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; ) {
      assertProgress();
      Waits.letPass(Duration.ofMillis(random.nextInt(1000)));
      String fault = FAULTS.get(random.nextInt(FAULTS.size()));
      faults.merge(fault, 1, Integer::sum);
      Spoke spoke = spokes.get(random.nextInt(spokes.size()));
      spoke.process().tell(side -> Workload.assertNoFault());
      inflict(fault, spoke, Duration.ofMillis(random.nextInt(1500)));
    }
    assertProgress();
  }

  private void inflict(String fault, Spoke spoke, Duration pause) {
    Peer process = spoke.process();
    switch (fault) {
      case "pause" -> pause(process, pause, () -> {});
      case "pause hub" -> pause(hub, pause, () -> {});
      case "pause crowd" -> pause(crowd, pause, () -> {});
      case "kill" -> {
        process.kill();
        spoke.start();
      }
      case "pause and kill" -> {
        pause(process, pause, process::kill);
        spoke.start();
      }
      case "kill crowd" -> {
        crowd.kill();
        startCrowd();
      }
      case "reconnect" -> {
        int others = spokes.size() - 1;
        process.tell(side -> side.endpoint().close());
        // What the old endpoint had posted must not land in the slot after the new one has begun.
        hub.tell(side -> Workload.assertEveryLaneMoves(others));
        spoke.connect();
      }
      default -> throw new IllegalArgumentException(fault);
    }
  }

  private static void pause(Peer process, Duration time, Runnable atTheEnd) {
    try (Waits.Release paused = process.pause()) {
      Waits.letPass(time);
      atTheEnd.run();
    }
  }

  /** Every lane of every live endpoint must move, and those of dead ones must have ended. */
  private void assertProgress() {
    int live = spokes.size();
    hub.tell(side -> Workload.assertEveryLaneMoves(live));
    spokes.forEach(spoke -> spoke.process().tell(side -> Workload.assertEveryLaneMoves(1)));
    crowd.tell(side -> side.kept(Crowd.class).assertEveryMemberMoves());
  }

  private Footprint restingFootprint() {
    spokes.forEach(spoke -> spoke.process().kill());
    crowd.kill();
    return hub.ask(side -> side.kept(Hub.class).atRest());
  }
}
