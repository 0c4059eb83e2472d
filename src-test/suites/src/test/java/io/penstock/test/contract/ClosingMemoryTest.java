package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Memory stays until nobody can touch it, and no later use does harm. */
class ClosingMemoryTest {
  @OnEachTransport
  void closeRevokesTheKeyAndLaterOperationsFailAtThePeersEnd(Rig rig) {
    rig.connect();
    Region local = rig.local().allocate(8);
    List<Peer.Call<Region>> kinds =
        List.of(
            side -> side.allocate(8),
            side -> side.allocate(8, RegionOption.shared()),
            side -> side.register(ByteBuffer.allocateDirect(8)));
    for (Peer.Call<Region> kind : kinds) {
      RemoteRegion remote = rig.attach(kind);
      await(remote.put(0, local));
      rig.tell(
          side -> {
            side.region().close();
            await(side.region().onClose());
          });
      try (Waits.Release held = rig.holdPeer()) {
        assertFails(remote.put(0, local), Reason.REGION_CLOSED);
        assertFails(remote.get(0, 8), Reason.REGION_CLOSED);
        assertFails(remote.fetchAdd(0, 1), Reason.REGION_CLOSED);
      }
    }
    rig.roundTrip();
  }

  @OnEachTransport
  void onCloseWaitsForEachAttachedPeerToAcknowledge(Rig rig) {
    Endpoint endpoint = rig.connect();
    Region region = attachedByPeer(rig);
    Probe<Void> closed = Probe.on(region.onClose());
    try (Waits.Release held = rig.holdPeer()) {
      region.close();
      await(Mono.delay(Duration.ofMillis(50), endpoint.scheduler()));
      assertThat(closed.hasEnded()).isFalse();
      assertThat(endpoint.node().stats().regions()).isEqualTo(1);
    }
    closed.awaitComplete();
  }

  private static Region attachedByPeer(Rig rig) {
    Region region = rig.local().allocate(4 * KIB);
    long key = region.key();
    rig.tell(side -> side.keep(RemoteRegion.class, await(side.endpoint().attach(key))));
    return region;
  }

  @OnEachTransport(Mode.CMA)
  void aLivenessTimeOutDoesNotFreeWhatThePeerCanStillReach(Rig rig) {
    Endpoint endpoint =
        rig.connect(builder -> builder.livenessTimeout(Duration.ofSeconds(1)), Settings.DEFAULT);
    Region region = attachedByPeer(rig);
    Probe<Void> closed = Probe.on(region.onClose());
    try (Waits.Release paused = rig.peer().pause()) {
      region.close();
      assertFails(endpoint.onClose(), Reason.TIMED_OUT);
      await(Mono.delay(Duration.ofMillis(100), endpoint.scheduler()));
      assertThat(closed.hasEnded()).isFalse();
    }
    closed.awaitComplete();
  }

  @OnEachTransport
  void operationsInFlightEitherSeeTheContentsOrFail(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = Scale.of(MIB, 32 * KIB);
    for (int round = 0; round < Scale.of(10, 2); round++) {
      boolean shared = round % 2 == 1;
      RemoteRegion remote =
          rig.attach(
              side ->
                  shared
                      ? side.regionOf(numbered(7, size), RegionOption.shared())
                      : side.regionOf(numbered(7, size)));
      Probe<Long> gets =
          Probe.on(
              Flux.range(0, Integer.MAX_VALUE)
                  .flatMap(i -> remote.get(0, size), 8)
                  .map(Payloads::numberOf));
      gets.awaitValues(2);
      rig.tell(side -> side.region().close());
      assertReason(gets.awaitError(), Reason.REGION_CLOSED);
      assertThat(gets.values()).containsOnly(7L);
    }
    await(endpoint.flush());
  }

  @OnEachTransport
  void nothingWritesToARegisteredBufferAfterOnClose(Rig rig) {
    rig.connect();
    int size = Scale.of(MIB, 32 * KIB);
    ByteBuffer buffer = ByteBuffer.allocateDirect(size);
    Region region = rig.local().register(buffer);
    long key = region.key();
    rig.tell(
        side -> {
          RemoteRegion remote = await(side.endpoint().attach(key));
          Region source = side.regionOf(pattern(1, size));
          await(remote.put(0, source));
          side.watch(
              "puts", Flux.range(0, Integer.MAX_VALUE).flatMap(i -> remote.put(0, source), 8));
        });
    region.close();
    await(region.onClose().doOnSuccess(done -> buffer.put(0, new byte[size])));
    rig.tell(side -> assertReason(side.probe("puts").awaitError(), Reason.REGION_CLOSED));
    rig.settle();
    assertThat(buffer.mismatch(ByteBuffer.allocate(size))).isEqualTo(-1);
  }

  @OnEachTransport
  void aClosedRegionThrowsAndItsBuffersTouchNoOtherMemory(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(64 * KIB);
    for (RegionOption[] options :
        List.of(new RegionOption[0], new RegionOption[] {RegionOption.shared()})) {
      Region region = endpoint.node().allocate(64 * KIB, options);
      Slice slice = region.slice(0, 8);
      ByteBuffer stale = region.asByteBuffer().slice(0, 64 * KIB).duplicate();
      region.close();
      region.close();
      await(region.onClose());

      assertThrown(() -> slice.getLong(0), Reason.REGION_CLOSED);
      assertThrown(() -> slice.putLong(0, 1), Reason.REGION_CLOSED);
      assertFails(remote.put(0, slice), Reason.REGION_CLOSED);
      assertFails(remote.get(0, slice), Reason.REGION_CLOSED);
      assertFails(endpoint.send(1, slice), Reason.REGION_CLOSED);
      assertFails(endpoint.receiveInto(1, slice), Reason.REGION_CLOSED);
      assertHarmless(rig, stale);
    }
  }

  private static void assertHarmless(Rig rig, ByteBuffer stale) {
    List<Region> later = range(4).stream().map(i -> rig.local().allocate(64 * KIB)).toList();
    stale.put(0, pattern(1, 64 * KIB));
    later.forEach(
        region -> Payloads.assertSame(region.toArray(), new byte[64 * KIB], "a later region"));
  }

  @OnEachTransport
  void aBufferOutlivesItsCollectedRegion(Rig rig) {
    Node node = rig.start(Settings.DEFAULT);
    Region region = node.allocate(64 * KIB);
    ByteBuffer stale = region.asByteBuffer().slice(0, 64 * KIB);
    region.close();
    await(region.onClose());
    WeakReference<Region> collected = new WeakReference<>(region);
    region = null;
    until(
        "the region is collected",
        () -> {
          System.gc();
          return collected.refersTo(null);
        });
    assertHarmless(rig, stale);
  }

  @OnEachTransport
  void closingARemoteRegionLetsEarlierOperationsEnd(Rig rig) {
    rig.connect(builder -> builder.sendQueueDepth(4));
    RemoteRegion remote = rig.attach(8);
    List<Probe<Long>> adds = range(20).stream().map(i -> Probe.on(remote.fetchAdd(0, 1))).toList();
    remote.close();
    assertFails(remote.fetchAdd(0, 1), Reason.REGION_CLOSED);
    assertThat(adds.stream().map(add -> add.awaitComplete().get(0))).isEqualTo(range(20));
  }
}
