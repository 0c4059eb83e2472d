package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.assertSame;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Bytes;
import io.penstock.Endpoint;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import reactor.core.publisher.Flux;

/** Memory that cannot keep what a region promises. */
class RegionSourcesTest {
  /** A {@code java.lang.foreign.Arena}, which JDK 17 cannot name. */
  private record ForeignArena(AutoCloseable arena) {
    static ForeignArena of(String factory) throws ReflectiveOperationException {
      return new ForeignArena(
          (AutoCloseable) Class.forName("java.lang.foreign.Arena").getMethod(factory).invoke(null));
    }

    ByteBuffer allocate(long size) throws ReflectiveOperationException {
      Method allocate = Class.forName("java.lang.foreign.Arena").getMethod("allocate", long.class);
      return (ByteBuffer)
          allocate.getReturnType().getMethod("asByteBuffer").invoke(allocate.invoke(arena, size));
    }
  }

  @EnabledForJreRange(
      minVersion = 22,
      disabledReason = "this JDK has no arenas; ./check repeats it on JDK 25")
  @OnEachTransport({Mode.CMA, Mode.TCP})
  void onlyAnOpenSharedArenaIsRegistered(Rig rig) throws Exception {
    Endpoint endpoint = rig.connect();
    ForeignArena confined = ForeignArena.of("ofConfined");
    ByteBuffer own = confined.allocate(64).slice(8, 8);
    assertThat(assertThrown(() -> rig.local().register(own), Reason.INVALID_ARGUMENT))
        .contains("Arena.ofShared()");
    confined.arena().close();

    ForeignArena shared = ForeignArena.of("ofShared");
    ByteBuffer buffer = shared.allocate(MIB).put(0, pattern(1, MIB));
    Region region = rig.local().register(buffer);
    rig.tell(side -> side.watch("back", side.endpoint().send(2, side.endpoint().receive(1))));
    assertSame(
        await(endpoint.send(1, region).then(endpoint.receive(2).next())),
        pattern(1, MIB),
        "the message");
    region.close();
    await(region.onClose());
    shared.arena().close();
    assertThat(assertThrown(() -> rig.local().register(buffer), Reason.INVALID_ARGUMENT))
        .contains("closed");
  }

  @EnabledForJreRange(
      minVersion = 22,
      disabledReason = "this JDK has no arenas; ./check repeats it on JDK 25")
  @OnEachTransport(Mode.CMA_DENIED)
  void whatIsThrownWhilePostingFailsThatOperation(Rig rig) throws Exception {
    Endpoint endpoint = rig.connect();
    RemoteRegion relayed = rig.attach(MIB);
    RemoteRegion mapped = rig.attach(side -> side.allocate(MIB, RegionOption.shared()));
    ForeignArena arena = ForeignArena.of("ofShared");
    Region region = rig.local().register(arena.allocate(MIB));
    rig.tell(side -> side.watch("lengths", side.endpoint().receive(1, Bytes::size)));
    arena.arena().close();
    for (Slice freed : List.of(region.slice(0, 100), region)) {
      Flux<Operation> operations =
          Flux.just(
              Operation.put(mapped, 0, freed),
              Operation.put(relayed, 0, freed),
              Operation.send(1, freed));
      assertThat(await(endpoint.submit(operations).collectList()))
          .hasSize(3)
          .allSatisfy(
              done -> assertThat(done.error()).hasCauseInstanceOf(IllegalStateException.class));
      assertFails(endpoint.send(1, freed), Reason.TRANSPORT_ERROR);
    }
    await(endpoint.send(1, new byte[7]));
    rig.tell(side -> assertThat(side.probe("lengths").awaitValues(1)).isEqualTo(List.of(7L)));

    // The peer has been told of this one, and no frame takes it back.
    assertFails(endpoint.send(1, region.slice(0, 100 * KIB)), Reason.TRANSPORT_ERROR);
    assertFails(endpoint.onClose(), Reason.TRANSPORT_ERROR);
    region.close();
    await(region.onClose());
  }

  @OnEachTransport(Mode.CMA)
  void aRegionLargerThanTheHostSucceedsWithAWarning(Rig rig) {
    rig.serve(Settings.DEFAULT);
    rig.tell(side -> side.allocate(MIB, RegionOption.shared()));
    assertThat(rig.peer().logLines()).noneMatch(line -> line.contains("WARN"));
    rig.tell(side -> side.allocate(1L << 43, RegionOption.shared()).putLong(1L << 42, 1));
    assertThat(rig.peer().logLines())
        .filteredOn(line -> line.contains("WARN"))
        .singleElement()
        .asString()
        .contains("8192 GiB", "kills a process");
  }
}
