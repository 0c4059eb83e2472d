package io.penstock.test.contract;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Tier;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Waits;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;

/** Regions that a peer on the same host maps. */
class SharedRegionTest {
  @OnEachTransport
  void putAndGetWorkOnEveryTransport(Rig rig) {
    rig.connect();
    int size = Scale.of(5 * MIB, 100 * KIB);
    RemoteRegion remote = rig.attach(side -> side.allocate(size + 11, RegionOption.shared()));
    await(remote.put(3, rig.local().regionOf(pattern(1, size))));
    rig.tell(
        side ->
            Payloads.assertSame(
                side.region().toArray(), Sweeps.framed(3, pattern(1, size)), "put"));
    Payloads.assertSame(await(remote.get(3, size)), pattern(1, size), "get");
  }

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED})
  void needsNeitherTheOwnerNorTheKernel(Rig rig) {
    rig.connect();
    RemoteRegion remote = rig.attach(side -> side.allocate(MIB, RegionOption.shared()));
    Region local = rig.local().regionOf(pattern(1, MIB - 8));
    try (Waits.Release paused = rig.peer().pause()) {
      long calls = rig.stats().nativeCalls();
      await(remote.put(8, local).repeat(99).then());
      assertThat(await(remote.fetchAdd(0, 1).repeat(99).last())).isEqualTo(99);
      Payloads.assertSame(await(remote.get(8, MIB - 8)), pattern(1, MIB - 8), "get");
      assertThat(rig.stats().nativeCalls() - calls).isLessThan(20);
    }
    assertThat(rig.stats().operations(Kind.PUT, Tier.ZCOPY)).isEqualTo(100);
  }

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED})
  void aReadOnlyOneIsMappedReadOnlyAndUnmappedOnClose(Rig rig) {
    rig.connect();
    List<String> before = sharedMappings();
    RemoteRegion remote =
        rig.attach(side -> side.allocate(MIB, RegionOption.shared(), RegionOption.readOnly()));
    List<String> added = new ArrayList<>(sharedMappings());
    added.removeAll(before);
    assertThat(added).singleElement().asString().contains(" r--s ");

    rig.tell(side -> side.region().putLong(8, 42));
    assertThat(await(remote.get(8, 8, Payloads::readLong))).isEqualTo(42);
    remote.close();
    eventually(() -> assertThat(sharedMappings()).doesNotContainAnyElementsOf(added));
  }

  private static List<String> sharedMappings() {
    return Resources.mappings().stream().filter(line -> line.contains("/memfd:")).toList();
  }

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED})
  void manyAttachesAtOnceEachGetTheirOwnRegion(Rig rig) {
    Endpoint endpoint = rig.connect();
    int count = Scale.of(600, 20);
    rig.tell(
        side ->
            range(count)
                .forEach(
                    key ->
                        side.regionOf(
                            numbered(key, 64), RegionOption.key(key), RegionOption.shared())));
    Flux<byte[]> contents =
        Flux.range(0, count)
            .flatMapSequential(
                key -> endpoint.attach(key).flatMap(remote -> remote.get(0, 64)), count);
    Probe<Long> found = onLoop(endpoint, () -> Probe.on(inOrder(contents)));
    assertThat(found.awaitComplete()).hasSize(count);
  }
}
