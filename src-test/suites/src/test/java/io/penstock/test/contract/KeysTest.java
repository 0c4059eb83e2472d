package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Scale.GIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

/** Keys, bounds and rights. */
class KeysTest {
  @OnEachTransport
  void generatedKeysAreSpreadOverAllBits(Rig rig) {
    rig.start(Settings.DEFAULT);
    List<Long> keys = range(64).stream().map(i -> rig.local().allocate(8).key()).toList();
    assertThat(keys).doesNotHaveDuplicates().allMatch(key -> key >= 0);
    assertThat(keys.stream().reduce(0L, (a, b) -> a | b)).isEqualTo(Long.MAX_VALUE);
    assertThat(keys.stream().reduce(-1L, (a, b) -> a & b)).isZero();
  }

  @OnEachTransport
  void aRequestedKeyIsGrantedUnlessNegativeOrInUse(Rig rig) {
    Endpoint endpoint = rig.connect();
    rig.tell(
        side -> {
          side.regionOf(utf8("first"), RegionOption.key(0));
          assertThrown(() -> side.allocate(8, RegionOption.key(0)), Reason.KEY_IN_USE);
          assertThrown(() -> side.allocate(8, RegionOption.key(-1)), Reason.KEY_REJECTED);
        });
    RemoteRegion first = await(endpoint.attach(0));
    assertThat(text(await(first.get(0, 5)))).isEqualTo("first");

    rig.tell(
        side -> {
          side.region().close();
          await(side.region().onClose());
          side.regionOf(utf8("again"), RegionOption.key(0));
        });
    assertThat(text(await(await(endpoint.attach(0)).get(0, 5)))).isEqualTo("again");
    assertFails(first.get(0, 5), Reason.REGION_CLOSED);
  }

  @OnEachTransport
  void anUnknownOrStaleKeyLeavesTheEndpointUsable(Rig rig) {
    Endpoint endpoint = rig.connect();
    long stale = rig.ask(side -> side.allocate(8).key());
    rig.tell(side -> side.region().close());
    assertFails(endpoint.attach(stale), Reason.UNKNOWN_KEY);
    assertFails(endpoint.attach(12345), Reason.UNKNOWN_KEY);
    assertFails(endpoint.attach(-1), Reason.UNKNOWN_KEY);
    rig.roundTrip();
  }

  @OnEachTransport
  void offsetsThatAreNegativePastTheEndOrOverflowAreErrorSignals(Rig rig) {
    rig.connect();
    Region local = rig.local().allocate(8);
    for (RemoteRegion remote :
        List.of(rig.attach(64), rig.attach(side -> side.allocate(64, RegionOption.shared())))) {
      assertThat(remote.size()).isEqualTo(64);
      for (long offset : List.of(-8L, 64L, 1L << 32, Long.MAX_VALUE - 7, Long.MIN_VALUE)) {
        assertFails(remote.put(offset, new byte[8]), Reason.OUT_OF_BOUNDS);
        assertFails(remote.put(offset, local), Reason.OUT_OF_BOUNDS);
        assertFails(remote.put(offset, 1L, LONGS), Reason.OUT_OF_BOUNDS);
        assertFails(remote.get(offset, 8), Reason.OUT_OF_BOUNDS);
        assertFails(remote.get(offset, local), Reason.OUT_OF_BOUNDS);
        assertFails(remote.fetchAdd(offset, 1), Reason.OUT_OF_BOUNDS);
        assertFails(remote.compareAndSwap(offset, 0, 1), Reason.OUT_OF_BOUNDS);
      }
      assertThat(assertFails(remote.put(57, pattern(1, 8)), Reason.OUT_OF_BOUNDS))
          .contains("57", "64");
      assertFails(remote.get(0, Integer.MAX_VALUE), Reason.OUT_OF_BOUNDS);
      assertFails(remote.get(0, -1), Reason.OUT_OF_BOUNDS);
      await(remote.put(64, new byte[0]));
      assertThat(await(remote.get(0, 64))).isEqualTo(new byte[64]);
    }
  }

  @OnEachTransport
  void aReadOnlyRegionAllowsOnlyGets(Rig rig) {
    rig.connect();
    List<RemoteRegion> regions =
        List.of(
            rig.attach(side -> side.regionOf(pattern(1, 8), RegionOption.readOnly())),
            rig.attach(
                side ->
                    side.regionOf(pattern(1, 8), RegionOption.readOnly(), RegionOption.shared())),
            rig.attach(
                side ->
                    side.register(
                        ByteBuffer.allocateDirect(8).put(0, pattern(1, 8)).asReadOnlyBuffer())));
    for (RemoteRegion remote : regions) {
      assertFails(remote.put(0, new byte[8]), Reason.READ_ONLY);
      assertFails(remote.fetchAdd(0, 1), Reason.READ_ONLY);
      assertFails(remote.compareAndSwap(0, 0, 1), Reason.READ_ONLY);
      assertThat(await(remote.get(0, 8))).isEqualTo(pattern(1, 8));
    }
  }

  @OnEachTransport
  void aRegisteredBufferIsUsedInPlaceFromItsPositionToItsLimit(Rig rig) {
    rig.connect();
    ByteBuffer buffer = ByteBuffer.allocateDirect(10_000).position(3).limit(9003);
    Region region = rig.local().register(buffer);
    assertThat(region.size()).isEqualTo(9000);
    long key = region.key();
    rig.tell(
        side -> {
          RemoteRegion remote = await(side.endpoint().attach(key));
          assertFails(remote.put(1, new byte[9000]), Reason.OUT_OF_BOUNDS);
          await(remote.put(0, pattern(1, 9000)));
        });
    assertThat(buffer.position()).isEqualTo(3);
    byte[] all = new byte[9011];
    buffer.duplicate().clear().get(all);
    assertThat(all).isEqualTo(Sweeps.framed(3, pattern(1, 9000)));
    assertThrown(() -> rig.local().register(ByteBuffer.allocate(8)), Reason.INVALID_ARGUMENT);
  }

  @OnEachTransport
  void aFileMappedReadOnlyIsASourceButNeverATarget(Rig rig, @TempDir Path folder)
      throws IOException {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(50_000);
    Path file = Files.write(folder.resolve("data"), pattern(1, 50_000));
    try (FileChannel channel = FileChannel.open(file)) {
      Region mapped = rig.local().register(channel.map(FileChannel.MapMode.READ_ONLY, 0, 50_000));
      await(remote.put(0, mapped));
      assertFails(remote.get(0, mapped), Reason.READ_ONLY);
      assertFails(endpoint.receiveInto(1, mapped), Reason.READ_ONLY);
    }
    Payloads.assertSame(await(remote.get(0, 50_000)), pattern(1, 50_000), "the file");
  }

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED, Mode.TCP, Mode.TLS})
  void aRegionMayExceed2GiB(Rig rig) {
    rig.connect();
    RemoteRegion remote = rig.attach(5 * GIB);
    Region local = rig.local().allocate(5 * GIB);
    assertThat(remote.size()).isEqualTo(5 * GIB);
    for (long offset : List.of(GIB - 5001, 2 * GIB - 5001, 4 * GIB - 5001, 5 * GIB - 10_000)) {
      byte[] data = pattern(offset, 10_000);
      Slice slice = local.slice(offset, 10_000);
      slice.put(0, data);
      await(remote.put(offset, slice));
      Payloads.assertSame(
          rig.ask(side -> side.region().slice(offset, 10_000).toArray()), data, "put");
      slice.put(0, new byte[10_000]);
      await(remote.get(offset, slice));
      Payloads.assertSame(slice.toArray(), data, "get");
    }
    await(remote.fetchAdd(3 * GIB, 9));
    long word = rig.ask(side -> side.region().getLong(3 * GIB));
    assertThat(word).isEqualTo(9);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void anEndpointHolds65536AttachmentsAndOneMoreOnceOneCloses(Rig rig) {
    Endpoint endpoint = rig.connect();
    long key = rig.ask(side -> side.allocate(8).key());
    RemoteRegion last = await(Flux.range(0, 65_536).flatMap(i -> endpoint.attach(key)).last());
    assertFails(endpoint.attach(key), Reason.LIMIT_EXCEEDED);
    last.close();
    assertThat(await(endpoint.attach(key)).size()).isEqualTo(8);
  }
}
