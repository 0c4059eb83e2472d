package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;

/** Remote atomics, and the counters of remote writes. */
class AtomicsTest {
  @OnEachTransport
  void addAndSwapGiveTheValueFoundIn64Bits(Rig rig) {
    rig.connect();
    for (RemoteRegion remote :
        List.of(rig.attach(24), rig.attach(side -> side.allocate(24, RegionOption.shared())))) {
      assertThat(await(remote.fetchAdd(8, Long.MAX_VALUE))).isZero();
      assertThat(await(remote.fetchAdd(8, 1))).isEqualTo(Long.MAX_VALUE);
      assertThat(await(remote.compareAndSwap(8, 0, 5))).isEqualTo(Long.MIN_VALUE);
      assertThat(await(remote.compareAndSwap(8, Long.MIN_VALUE, 0x0807060504030202L)))
          .isEqualTo(Long.MIN_VALUE);
      assertThat(await(remote.fetchAdd(8, -1))).isEqualTo(0x0807060504030202L);
      assertThat(await(remote.get(0, 24)))
          .isEqualTo(Sweeps.framed(8, new byte[] {1, 2, 3, 4, 5, 6, 7, 8}));
      assertFails(remote.fetchAdd(4, 1), Reason.MISALIGNED);
    }
    assertThat(rig.stats().operations(Kind.ATOMIC)).isEqualTo(10);
  }

  @OnEachTransport
  void alignmentIsThatOfTheAddressInARegisteredBuffer(Rig rig) {
    rig.connect();
    RemoteRegion remote =
        rig.attach(
            side -> side.register(ByteBuffer.allocateDirect(64).alignedSlice(8).position(3)));
    assertFails(remote.fetchAdd(0, 1), Reason.MISALIGNED);
    rig.roundTrip();
  }

  @OnEachTransport
  void incrementsFromSeveralEndpointsAndThreadsLoseNothing(Rig rig) {
    rig.connect(builder -> builder.threads(2));
    long key = rig.ask(side -> side.allocate(8).key());
    int each = Scale.of(2000, 30);
    rig.local().connect(rig.address());
    List<Long> found =
        await(
            Flux.fromIterable(rig.local().endpoints())
                .flatMap(endpoint -> endpoint.attach(key))
                .flatMap(remote -> Flux.range(0, each).flatMap(i -> remote.fetchAdd(0, 1), 16))
                .collectSortedList());
    assertThat(found).isEqualTo(range(2L * each));
  }

  @OnEachTransport
  void aRegionForDeviceAtomicsRefusesAllOthers(Rig rig) {
    rig.connect();
    RemoteRegion remote = rig.attach(side -> side.allocate(8, RegionOption.deviceAtomics()));
    await(remote.put(0, 5L, LONGS));
    if (rig.mode() == Mode.VERBS) {
      assertThat(await(remote.fetchAdd(0, 2))).isEqualTo(5);
      assertThat(await(remote.compareAndSwap(0, 7, 5))).isEqualTo(7);
    } else {
      assertThat(assertFails(remote.fetchAdd(0, 2), Reason.UNSUPPORTED)).contains("deviceAtomics");
    }
    assertThat(await(remote.get(0, 8, Payloads::readLong))).isEqualTo(5);
  }

  @OnEachTransport
  void eachWriteIsCountedOnceAndOnlyWhenItsBytesAreVisible(Rig rig) {
    Endpoint endpoint = rig.connect();
    int length = 2 * endpoint.capabilities().maxBcopy() + 8;
    int puts = Scale.of(40, 4);
    for (boolean shared : List.of(false, true)) {
      long size = (long) puts * length + 8;
      Region region =
          shared
              ? rig.local().allocate(size, RegionOption.countWrites(), RegionOption.shared())
              : rig.local().allocate(size, RegionOption.countWrites());
      Probe<Long> totals =
          Probe.on(
              region
                  .remoteWrites()
                  .doOnNext(
                      total -> {
                        long last = Math.min(total, puts) - 1;
                        assertThat(numberOf(region.slice(8 + last * length, length).toArray()))
                            .isEqualTo(last);
                      }));
      long key = region.key();
      rig.tell(side -> writeAndRead(side, await(side.endpoint().attach(key)), puts, length));
      until("the last total", () -> totals.hasEnded() || totals.values().contains(puts + 2L));
      rig.settle();
      region.close();
      assertThat(totals.awaitComplete()).isSorted().doesNotHaveDuplicates().endsWith(puts + 2L);
    }
  }

  /** Makes {@code puts + 2} writes, and some operations that are none. */
  private static void writeAndRead(Side side, RemoteRegion remote, int puts, int length) {
    List<Operation> operations = new ArrayList<>();
    for (long number : range(puts)) {
      byte[] data = numbered(number, length);
      long offset = 8 + number * length;
      operations.add(
          number % 2 == 0
              ? Operation.put(remote, offset, data)
              : Operation.put(remote, offset, side.regionOf(data)));
    }
    assertThat(
            await(side.endpoint().submit(Flux.fromIterable(operations)).all(Completion::isSuccess)))
        .isTrue();
    await(remote.fetchAdd(0, 1).then(remote.get(0, 8)).then(remote.compareAndSwap(0, 1, 2)));
    assertFails(remote.put(-1, new byte[1]), Reason.OUT_OF_BOUNDS);
  }

  @OnEachTransport
  void aSlowSubscriberGetsTheLatestTotal(Rig rig) {
    rig.connect();
    Region region = rig.local().allocate(8, RegionOption.countWrites());
    Probe<Long> totals = Probe.on(region.remoteWrites(), 0);
    long key = region.key();
    rig.tell(side -> await(await(side.endpoint().attach(key)).put(0, 1L, LONGS).repeat(9).then()));
    rig.settle();
    totals.request(5);
    assertThat(totals.awaitValues(1)).containsExactly(10L);
    assertThat(assertFails(rig.local().allocate(8).remoteWrites(), Reason.UNSUPPORTED))
        .contains("countWrites");
  }
}
