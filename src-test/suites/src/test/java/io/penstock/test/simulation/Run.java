package io.penstock.test.simulation;

import io.penstock.Stats;
import io.penstock.internal.budget.EndpointShare;
import io.penstock.internal.budget.HeapGuard;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.MemoryBudget;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.budget.Reservation;
import io.penstock.spi.LinkLimits;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * One seeded run of a node with one to three peers: random actions on all sides, then rest, then an
 * end, with the model checked after each. One peer may be stopped meanwhile, and the others must
 * finish all the same.
 */
final class Run {
  private static final int MAX_STEPS_TO_REST = 200_000;

  private final World world;
  private final List<Side> sides = new ArrayList<>();
  private final Map<NodeMemory, Integer> budgets = new LinkedHashMap<>();
  private final boolean stopsAPeer;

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
    int peers = world.pick(1, 1, 2, 3);
    stopsAPeer = peers > 1 && world.oneIn(2);
    // A stopped peer may delay messages that are too long for any share, so then none is.
    NodeMemory node = stopsAPeer ? memory(100_000, 100_000) : anyMemory();
    for (int i = 0; i < peers; i++) {
      Side own = new Side(world, "A" + i, limits, node);
      Side peer = new Side(world, "B" + i, limits, anyMemory());
      own.connect(peer, true);
      peer.connect(own, false);
      sides.addAll(List.of(own, peer));
    }
  }

  private NodeMemory anyMemory() {
    return memory(world.pick(0, 8000, 50_000, 1 << 20), world.pick(Side.MAX_MESSAGE, 100_000));
  }

  private NodeMemory memory(int budget, int largeMessageMemory) {
    NodeMemory memory =
        new NodeMemory(new MemoryBudget(budget, new HeapGuard(Long.MAX_VALUE)), largeMessageMemory);
    budgets.put(memory, budget);
    return memory;
  }

  /** Returns the faults that the run found. */
  List<String> faults() {
    sides.forEach(side -> side.memory.export());
    sides.forEach(side -> side.memory.attach());
    sides.forEach(side -> side.manual.read(side.anyDemand()));
    rest();
    int endingOdds = world.pick(0, 0, 150);
    for (int left = world.pick(20, 100, 300); left > 0 && world.faults.isEmpty(); left--) {
      Side actor = world.pick(sides);
      if (!actor.stopped) {
        act(actor);
      }
      sides.get(1).stopped |= stopsAPeer && world.oneIn(40);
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
    if (!world.disturbed && sides.get(1).stopped) {
      sides.get(1).stopped = false;
      finishWork();
    }
    sides.get(1).stopped = false;
    finish();
    return world.faults;
  }

  List<String> kindsOfRun() {
    return sides.stream().flatMap(side -> side.link.runs.stream()).toList();
  }

  /** Returns all sides' counters. */
  List<Stats> stats() {
    return sides.stream().map(side -> side.endpoint.stats()).toList();
  }

  private void step(Side side) {
    if (world.oneIn(2)) {
      side.step();
    } else {
      side.tick();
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
   * Runs until all loops would sleep and all cards are idle. Time stands still, so no timer helps.
   */
  private void rest() {
    boolean busy = true;
    for (int steps = 0; busy && steps < MAX_STEPS_TO_REST; steps++) {
      busy = false;
      for (Side side : sides) {
        busy |= side.step();
        busy |= side.tick();
      }
      for (int i = 0; !busy && i < world.sources.size(); i++) {
        busy = world.sources.get(i).emit(Integer.MAX_VALUE);
      }
      for (int i = 0; !busy && i < sides.size(); i++) {
        busy = sides.get(i).step();
      }
    }
    world.expect(!busy, "the sides never came to rest");
  }

  private void requestAll() {
    rest();
    // A probe that ends may subscribe another.
    for (int done = 0; done < world.probes.size(); rest()) {
      List<Probe<?>> fresh = List.copyOf(world.probes.subList(done, world.probes.size()));
      done += fresh.size();
      fresh.forEach(probe -> probe.request(Long.MAX_VALUE));
    }
  }

  /** With demand everywhere, all finite work must end and every message arrive. */
  private void finishWork() {
    rest();
    List<Side> running = sides.stream().filter(side -> !side.isCutOff()).toList();
    running.forEach(side -> side.messages.verifyNoneWaits());
    running.forEach(side -> side.messages.readAll());
    requestAll();
    if (running.size() < sides.size()) {
      // Idle windows give their growth back at a liveness tick. The stopped peer does not time out.
      pass(9);
    }
    world.probes.forEach(
        probe ->
            world.expect(
                !probe.finite || !probe.isLive() || probe.side.isCutOff(),
                probe.name + " is stuck"));
    for (Side side : running) {
      side.messages.verify(true);
      side.memory.verify();
      side.manual.verify();
      Stats stats = side.endpoint.stats();
      world.expect(
          stats.pendingDepth() == 0 && stats.openStreams() == 0, side + " still holds " + stats);
      world.expect(
          running.size() < sides.size() || side.host.memory().heldBytes() == 0,
          side + " still counts bytes as held");
    }
  }

  /** After the end, every subscriber must have had its signal, and nothing may be held. */
  private void finish() {
    for (int pair = 0; pair < sides.size(); pair += 2) {
      end(sides.get(pair + world.below(2)));
    }
    pass(12);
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
      world.expect(
          side.host.memory().reservedBytes() == 0, side + " leaked room for a large message");
      world.expect(
          side.endpoint.stats().pendingDepth() == 0, side + " left work in the pending queue");
    }
    sides.forEach(side -> side.messages.readAll());
    requestAll();
    budgets.forEach(this::verifyUntouched);
  }

  private void pass(int seconds) {
    for (int second = 0; second < seconds; second++) {
      rest();
      world.nanos += TimeUnit.SECONDS.toNanos(1);
    }
    rest();
  }

  /** A new endpoint must find the whole budget free, and both overdrafts too. */
  private void verifyUntouched(NodeMemory node, int budget) {
    world.expect(node.heldBytes() == 0, "a node still counts " + node.heldBytes() + " bytes");
    MemoryAccount account = new MemoryAccount(node, sides.get(0).loop, cause -> {});
    for (EndpointShare share : List.of(account.messages, account.requests)) {
      int growth = share.grow(Integer.MAX_VALUE);
      world.expect(
          growth == budget / (share == account.requests ? 4 : 2), "a share of the budget leaked");
      Reservation overdraft = share.route("new").reserve(Side.MAX_MESSAGE, true, () -> {});
      world.expect(overdraft.isGranted(), "the overdraft leaked");
      overdraft.release();
      share.shrink(growth);
    }
  }
}
