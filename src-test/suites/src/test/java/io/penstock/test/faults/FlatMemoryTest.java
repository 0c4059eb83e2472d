package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.RegionOption;
import io.penstock.test.harness.Footprint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Nothing grows with time or with use. Both ends are JVMs of their own, with a fixed heap. */
@Tag("once")
@Tag("slow")
class FlatMemoryTest {
  private static final String[] FIXED_HEAP = {"-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"};

  private static void assertFlat(List<Peer> peers, Runnable work) {
    List<Footprint> before = peers.stream().map(peer -> peer.ask(side -> Footprint.now())).toList();
    work.run();
    for (int i = 0; i < peers.size(); i++) {
      Footprint earlier = before.get(i);
      peers.get(i).tell(side -> eventually(() -> Footprint.now().assertFlatSince(earlier)));
    }
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void endlessSourcesStopWithoutDemandWhileOtherStreamsAndLivenessGoOn(Rig rig) {
    Peer server = rig.spawn(List.of(), FIXED_HEAP);
    Peer client = rig.spawn(List.of(), FIXED_HEAP);
    Duration liveness = Duration.ofSeconds(Scale.of(2, 10));
    Settings settings = builder -> builder.livenessTimeout(liveness);
    Traffic.connect(
        client, rig.mode(), settings, server.serve(rig.mode(), settings, Scale.anyPort()));
    Traffic.bothWays(client, server);
    assertFlat(
        List.of(server, client),
        () ->
            client.tell(
                side -> {
                  Endpoint endpoint = side.endpoint();
                  Source source = new Source(Source.ENDLESS, 1000);
                  side.watch("send", endpoint.send(1, source.flux()));
                  side.watch("channel", endpoint.channel("sink", source.flux()));
                  side.watch(
                      "stream",
                      endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 1000))
                          .concatMap(first -> Mono.never()));
                  Waits.letPass(liveness.plusMillis(500));
                  assertThat(
                          await(
                              inOrder(endpoint.stream("numbers", Side.numbers(2000, 1000)))
                                  .count()))
                      .isEqualTo(2000);
                  assertThat(source.emitted()).isBetween(200L, 400L);
                }));
    client.tell(
        side -> Stream.of("send", "channel", "stream").forEach(name -> side.probe(name).cancel()));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void thousandsOfCancelledStreamsAndClosedEndpointsLeaveNothing(Rig rig) {
    Peer server = rig.spawn(List.of(), FIXED_HEAP);
    Peer client = rig.spawn(List.of(), FIXED_HEAP);
    Mode mode = rig.mode();
    // Nobody accepts, so that no test code holds on to the endpoints.
    String address =
        server.ask(
            side -> await(side.start(mode, Settings.DEFAULT).listen(Scale.anyPort())).address());
    long key = server.ask(side -> side.allocate(8, RegionOption.shared()).key());
    Traffic.connect(client, mode, Settings.DEFAULT, address);
    int batch = Scale.of(500, 5);
    Runnable churn = () -> client.tell(side -> churn(side, address, key, batch));
    churn.run();
    assertFlat(
        List.of(server, client), () -> range(Scale.repeats(4, 20)).forEach(i -> churn.run()));
  }

  private static void churn(Side side, String address, long key, int count) {
    Mono<byte[]> cancelledStream =
        side.endpoint().stream("numbers", Side.numbers(Source.ENDLESS, 100)).next();
    Function<Integer, Mono<Void>> visit =
        number ->
            side.node()
                .connect(address)
                .flatMap(
                    endpoint ->
                        endpoint
                            .attach(key)
                            .flatMap(remote -> remote.fetchAdd(0, 1))
                            .then(
                                number % 2 == 0
                                    ? endpoint.closeGracefully()
                                    : Mono.fromRunnable(endpoint::close)));
    await(
        Flux.range(0, count)
            .flatMap(number -> cancelledStream.then(visit.apply(number)), 8)
            .then());
  }
}
