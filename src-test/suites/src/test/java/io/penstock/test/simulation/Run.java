package io.penstock.test.simulation;

import io.penstock.Stats;
import io.penstock.spi.LinkLimits;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * One seeded run: random actions on both sides, then rest, then an end, with the model checked
 * after each.
 */
final class Run {
  private static final int MAX_STEPS_TO_REST = 200_000;

  private final World world;
  private final List<Side> sides;

  Run(long seed) {
    world = new World(seed);
    boolean direct = !world.oneIn(3);
    int maxTransfer = world.pick(500, 1 << 20);
    LinkLimits.Atomics atomics =
        direct ? world.pick(List.of(LinkLimits.Atomics.values())) : LinkLimits.Atomics.NONE;
    LinkLimits limits =
        new LinkLimits(
            2048,
            16,
            maxTransfer,
            world.pick(1, 3, 16),
            world.pick(64, Integer.MAX_VALUE),
            direct ? null : "simulated",
            world.oneIn(2),
            atomics);
    sides = List.of(new Side(world, "A", limits), new Side(world, "B", limits));
  }

  /** Returns the faults that the run found. */
  List<String> faults() {
    sides.get(0).connect(sides.get(1), true);
    sides.get(1).connect(sides.get(0), false);
    sides.forEach(side -> side.memory.export());
    sides.forEach(side -> side.memory.attach());
    sides.forEach(side -> side.manual.read(side.anyDemand()));
    rest();
    int endingOdds = world.pick(0, 0, 150);
    for (int left = world.pick(20, 100, 300); left > 0 && world.faults.isEmpty(); left--) {
      act(world.pick(sides));
      if (world.oneIn(endingOdds)) {
        end(world.pick(sides));
      }
      for (int steps = world.below(world.pick(2, 12)); steps > 0; steps--) {
        step(world.pick(sides));
      }
    }
    if (!world.disturbed) {
      finishWork();
    }
    finish();
    return world.faults;
  }

  /** Returns both sides' counters. */
  List<Stats> stats() {
    return sides.stream().map(side -> side.endpoint.stats()).toList();
  }

  private void step(Side side) {
    if (world.oneIn(2)) {
      side.step();
    } else {
      side.link.tick();
    }
  }

  private void act(Side side) {
    int id = world.below(Messages.IDS);
    switch (world.below(28)) {
      case 0, 1, 2 -> side.messages.send(id);
      case 3 -> side.messages.pump(id);
      case 4, 5 -> side.messages.receive(id, side.anyDemand(), true);
      case 6 -> side.messages.receiveInto(id);
      case 7, 8 -> side.memory.mono();
      case 9 -> side.memory.submit();
      case 10 -> side.memory.flush();
      case 11, 12, 13 -> side.manual.post();
      case 14 ->
          world
              .pick(
                  List.<Runnable>of(
                      side.manual::purge, side.manual::whenReady, side.memory::attach))
              .run();
      case 15 -> side.calls.request();
      case 16 -> side.calls.stream();
      case 17 -> side.calls.channel();
      case 18, 19 -> world.pick(world.probes).cancel();
      case 20 -> closeMemorySometimes(side);
      case 21, 22, 23 -> emitSome();
      default -> world.pick(world.probes).request(1 + world.below(6));
    }
  }

  private void closeMemorySometimes(Side side) {
    if (world.oneIn(15)) {
      side.act(world.oneIn(2) ? side.memory.region::close : side.memory.remote::close);
    }
  }

  private void emitSome() {
    if (!world.sources.isEmpty()) {
      Source<?> source = world.pick(world.sources);
      source.side.act(() -> source.emit(1 + world.below(4)));
    }
  }

  private void end(Side side) {
    world.disturbed = true;
    switch (world.below(3)) {
      case 0 -> side.act(side.endpoint::close);
      case 1 -> side.link.fail();
      default -> closeGracefully(side);
    }
  }

  private void closeGracefully(Side side) {
    Probe<Void> probe = new Probe<>(side, "closeGracefully", 1);
    probe.cancellable = false;
    side.act(() -> side.endpoint.closeGracefully().subscribe(probe));
  }

  /**
   * Runs until both loops would sleep and both cards are idle. Time stands still, so no timer
   * helps.
   */
  private void rest() {
    boolean busy = true;
    for (int steps = 0; busy && steps < MAX_STEPS_TO_REST; steps++) {
      busy = false;
      for (Side side : sides) {
        busy |= side.step();
        busy |= side.link.tick();
      }
      for (int i = 0; !busy && i < world.sources.size(); i++) {
        busy = world.sources.get(i).emit(Integer.MAX_VALUE);
      }
      for (int i = 0; !busy && i < sides.size(); i++) {
        busy = sides.get(i).step();
      }
    }
    world.expect(!busy, "the two sides never came to rest");
  }

  private void requestAll() {
    rest();
    world.probes.forEach(probe -> probe.request(Long.MAX_VALUE));
    rest();
  }

  /** With demand everywhere, all finite work must end and every message arrive. */
  private void finishWork() {
    rest();
    sides.forEach(side -> side.messages.readAll());
    requestAll();
    world.probes.forEach(
        probe -> world.expect(!probe.finite || !probe.isLive(), probe.name + " is stuck"));
    for (Side side : sides) {
      side.messages.verify(true);
      side.memory.verify();
      side.manual.verify();
      Stats stats = side.endpoint.stats();
      world.expect(
          stats.pendingDepth() == 0 && stats.openStreams() == 0, side + " still holds " + stats);
      world.expect(
          side.host.budget().reserved() == 0, side + " still reserves room for a large message");
    }
  }

  /** After the end, every subscriber must have had its signal, and nothing may be held. */
  private void finish() {
    if (!world.disturbed) {
      end(world.pick(sides));
    }
    for (int second = 0; second < 12; second++) {
      rest();
      world.nanos += TimeUnit.SECONDS.toNanos(1);
    }
    requestAll();
    sides.forEach(side -> side.host.regions().close());
    rest();
    world.probes.forEach(
        probe -> world.expect(!probe.isLive(), probe.name + " outlived its endpoint"));
    world.sources.forEach(source -> world.expect(!source.isLive(), "a source was never cancelled"));
    for (Side side : sides) {
      side.messages.verify(false);
      side.manual.verify();
      world.expect(side.host.regions().count() == 0, side + " leaked a region");
      world.expect(side.link.device.registrations() == 0, side + " leaked a registration");
      world.expect(side.host.budget().reserved() == 0, side + " leaked room for a large message");
      world.expect(
          side.endpoint.stats().pendingDepth() == 0, side + " left work in the pending queue");
    }
  }
}
