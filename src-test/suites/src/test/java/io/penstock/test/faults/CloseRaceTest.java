package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.KIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Flux;

/** Closes and collections in the middle of transfers. */
@Tag("slow")
class CloseRaceTest {
  private static final int SIZE = Scale.of(300 * KIB, 20 * KIB);

  @OnEachTransport
  void eachOperationEndsOnceWithRightBytesOrAnErrorWhateverCloses(Rig rig) {
    rig.serve(Settings.DEFAULT);
    SplittableRandom random = new SplittableRandom(1);
    for (int round = 0; round < Scale.of(36, 6); round++) {
      Node node = rig.start(builder -> builder.sendQueueDepth(8));
      Endpoint endpoint = rig.connectAgain();
      boolean shared = random.nextBoolean();
      RemoteRegion remote =
          rig.attach(
              side ->
                  shared
                      ? side.regionOf(numbered(9, SIZE), RegionOption.shared())
                      : side.regionOf(numbered(9, SIZE)));
      Region source = rig.local().regionOf(numbered(9, SIZE));
      List<Probe<?>> operations = new ArrayList<>();
      for (int i = 0; i < 30; i++) {
        operations.add(Probe.on(remote.put(0, source)));
        operations.add(Probe.on(remote.get(0, SIZE).map(Payloads::numberOf)));
        operations.add(
            Probe.on(endpoint.request("echo", numbered(9, SIZE)).map(Payloads::numberOf)));
      }
      operations.get(random.nextInt(20)).awaitEnd();
      switch (round % 6) {
        case 0 -> endpoint.close();
        case 1 -> node.close();
        case 2 -> source.close();
        case 3 -> remote.close();
        case 4 -> rig.tell(side -> side.region().close());
        default -> rig.tell(side -> side.endpoint().close());
      }
      for (Probe<?> operation : operations) {
        operation
            .awaitEnd()
            .ifPresent(
                error ->
                    assertReason(error, Reason.CLOSED, Reason.REGION_CLOSED, Reason.PEER_LOST));
        assertThat(operation.values()).allMatch(Long.valueOf(9)::equals);
      }
      node.close();
      if (round % 6 != 4) {
        rig.tell(side -> assertThat(numberOf(side.region().toArray())).isEqualTo(9));
      }
    }
  }

  @OnEachTransport
  void collectionsOnBothSidesChangeNoByte(Rig rig) {
    Endpoint endpoint = rig.connect();
    // Nothing but the nodes refers to these buffers.
    RemoteRegion remote = rig.attach(side -> side.node().register(ByteBuffer.allocateDirect(SIZE)));
    Probe<Long> rounds =
        Probe.on(
            inOrder(
                Flux.range(0, Integer.MAX_VALUE)
                    .concatMap(
                        number -> {
                          Region source =
                              endpoint
                                  .node()
                                  .register(
                                      ByteBuffer.allocateDirect(SIZE)
                                          .put(0, numbered(number, SIZE)));
                          return remote
                              .put(0, source)
                              .doFinally(signal -> source.close())
                              .then(remote.get(0, SIZE))
                              .flatMap(copy -> endpoint.request("echo", copy));
                        },
                        0)));
    for (int collection = 0; collection < Scale.of(8, 2); collection++) {
      rounds.awaitValues(rounds.count() + 2);
      System.gc();
      rig.tell(side -> System.gc());
    }
    assertThat(rounds.hasEnded()).isFalse();
    rounds.cancel();
    rig.tell(side -> side.node().close());
  }
}
