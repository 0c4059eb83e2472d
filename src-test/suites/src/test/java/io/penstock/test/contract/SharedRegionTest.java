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

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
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
import reactor.core.publisher.Mono;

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

  @OnEachTransport
  void shortSubmittedCopiesKeepTheirPlaceAndAreCounted(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = Scale.of(3 * MIB, 64 * KIB);
    RemoteRegion remote =
        rig.attach(side -> side.allocate(size, RegionOption.shared(), RegionOption.countWrites()));
    Region first = rig.local().regionOf(pattern(1, 64));
    Region last = rig.local().regionOf(pattern(2, 64));
    Region early = rig.local().allocate(64);
    Region late = rig.local().allocate(64);
    long at = size - 64L;
    List<Operation> operations =
        List.of(
            Operation.put(remote, at, first.slice(0, 3), first.slice(3, 61)),
            Operation.get(remote, at, early.slice(0, 1), early.slice(1, 63)),
            Operation.put(remote, 0, rig.local().regionOf(pattern(3, size))),
            Operation.put(remote, at, last),
            Operation.fence(),
            Operation.get(remote, at, late));
    List<Completion> completions =
        Probe.on(endpoint.submit(Flux.fromIterable(operations))).awaitComplete();

    assertThat(completions).allMatch(Completion::isSuccess);
    assertThat(completions).map(Completion::operation).isEqualTo(operations);
    Payloads.assertSame(early.toArray(), pattern(1, 64), "the get before the long put");
    Payloads.assertSame(late.toArray(), pattern(2, 64), "the get after it");
    assertThat(rig.stats().operations(Kind.PUT)).isEqualTo(3);
    assertThat(rig.stats().bytes(Kind.GET)).isEqualTo(128);
    long counted = rig.ask(side -> await(side.region().remoteWrites().filter(n -> n >= 3).next()));
    assertThat(counted).isEqualTo(3);
  }

  @OnEachTransport({Mode.CMA})
  void aShortCopyDoesNotPassTheLongOneOfAnotherSubscriber(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = 16 * MIB;
    RemoteRegion remote = rig.attach(side -> side.allocate(size, RegionOption.shared()));
    Region whole = rig.local().regionOf(pattern(1, size));
    Operation tail = Operation.put(remote, size - 64L, rig.local().regionOf(pattern(2, 64)));
    await(
        Mono.when(remote.put(0, whole), endpoint.submit(Mono.just(tail)))
            .subscribeOn(endpoint.scheduler()));
    Payloads.assertSame(await(remote.get(size - 64L, 64)), pattern(2, 64), "the later put");
  }

  @OnEachTransport({Mode.CMA})
  void shortSubmittedCopiesAreChecked(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(side -> side.allocate(KIB, RegionOption.shared()));
    RemoteRegion readOnly =
        rig.attach(side -> side.allocate(KIB, RegionOption.shared(), RegionOption.readOnly()));
    Region local = rig.local().allocate(64);
    Region closed = rig.local().allocate(64);
    closed.close();

    assertThat(refusal(endpoint, Operation.put(remote, KIB - 63, local)))
        .isEqualTo(Reason.OUT_OF_BOUNDS);
    assertThat(refusal(endpoint, Operation.put(readOnly, 0, local))).isEqualTo(Reason.READ_ONLY);
    assertThat(refusal(endpoint, Operation.get(remote, 0, closed))).isEqualTo(Reason.REGION_CLOSED);
    assertThat(refusal(endpoint, Operation.get(remote, 0))).isEqualTo(Reason.INVALID_ARGUMENT);
    remote.close();
    assertThat(refusal(endpoint, Operation.put(remote, 0, local))).isEqualTo(Reason.REGION_CLOSED);
  }

  private static Reason refusal(Endpoint endpoint, Operation operation) {
    return await(endpoint.submit(Mono.just(operation)).single()).error().reason();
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
