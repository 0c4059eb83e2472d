package io.penstock.test.calls;

import static io.penstock.test.calls.Nodes.failureOf;
import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Client;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class NodeDrainTest {
  @AutoClose private final Nodes nodes = new Nodes();
  private final Sinks.Empty<Void> resume = Sinks.empty();
  private final AtomicInteger started = new AtomicInteger();

  @Test
  void aRunningHandlerMayCallOtherPeersInEveryWayWhileNewCallsAreRefused() {
    String backend =
        nodes
            .serve(builder -> builder.onRequest("echo", (peer, message) -> Mono.just(message)))
            .address();
    AtomicReference<Function<byte[], Mono<byte[]>>> onward = new AtomicReference<>();
    Nodes.Server gateway =
        nodes.serve(
            builder ->
                builder
                    .threads(3)
                    .onRequest(
                        "order",
                        (peer, message) -> {
                          started.incrementAndGet();
                          return resume
                              .asMono()
                              .then(Mono.defer(() -> onward.get().apply(message)));
                        }));
    Endpoint old = await(gateway.node().connect(backend));
    Client client = gateway.node().client(backend);
    onward.set(
        message ->
            old.request("echo", message)
                .flatMap(reply -> client.request("echo", reply))
                .flatMap(
                    reply ->
                        gateway
                            .node()
                            .connect(backend)
                            .flatMap(fresh -> fresh.request("echo", reply))));
    Node callers = nodes.start(Settings.DEFAULT);
    Endpoint busy = await(callers.connect(gateway.address()));
    Endpoint idle = await(callers.connect(gateway.address()));
    Probe<byte[]> running = Probe.on(busy.request("order", utf8("one")));
    until(
        "the handler and both endpoints",
        () -> started.get() == 1 && gateway.node().endpoints().size() == 4);

    Probe<Void> closed = Probe.on(gateway.node().closeGracefully());

    assertThat(failureOf(idle.request("order", utf8("two"))).neverStarted()).isTrue();
    assertThat(failureOf(busy.request("order", utf8("three"))).neverStarted()).isTrue();
    await(idle.onDraining());
    assertFails(callers.connect(gateway.address()), Reason.CONNECT_FAILED);
    assertFails(gateway.node().listen("127.0.0.1:0"), Reason.CLOSED);
    await(await(gateway.node().connect(backend)).onDraining());
    assertThat(closed.hasEnded()).isFalse();
    resume.tryEmitEmpty().orThrow();
    assertThat(running.awaitComplete()).singleElement().isEqualTo(utf8("one"));
    closed.awaitComplete();
    await(idle.onClose());
    assertThat(started).hasValue(1);
  }

  @Test
  void aCallThatCameWithTheOneThatBeganTheDrainIsRefused() {
    Endpoint endpoint =
        nodes.connect(
            Settings.DEFAULT,
            builder ->
                builder.onRequest(
                    "stop",
                    (peer, message) -> {
                      started.incrementAndGet();
                      peer.node().closeGracefully().subscribe();
                      return Mono.just(message);
                    }));

    // One task's calls share a packet, so the server runs no task between them.
    Probe<byte[]> second =
        onLoop(
            endpoint,
            () -> {
              Probe.on(endpoint.request("stop", utf8("")));
              return Probe.on(endpoint.request("stop", utf8("")));
            });

    assertThat(((PenstockException) second.awaitError()).neverStarted()).isTrue();
    assertThat(started).hasValue(1);
  }

  @Test
  void noEndpointWaitsForAnotherToClose() {
    String backend =
        nodes
            .serve(
                builder ->
                    builder.onRequest(
                        "wait", (peer, message) -> resume.asMono().thenReturn(message)))
            .address();
    Node node = nodes.start(builder -> builder.drainTimeout(Duration.ofDays(1)));
    Endpoint earlier = await(node.connect(backend));
    Endpoint busy = await(node.connect(backend));
    Endpoint later = await(node.connect(backend));
    Probe<byte[]> call = Probe.on(busy.request("wait", utf8("")));

    Probe<Void> closed = Probe.on(node.closeGracefully());

    await(earlier.onClose());
    await(later.onClose());
    assertThat(closed.hasEnded()).isFalse();
    resume.tryEmitEmpty().orThrow();
    assertThat(call.awaitComplete()).hasSize(1);
    closed.awaitComplete();
  }

  @Test
  void anEndlessStreamCanEndOnTheNotice() {
    Nodes.Server server =
        nodes.serve(
            builder ->
                builder
                    .drainTimeout(Duration.ofDays(1))
                    .onStream(
                        "ticks",
                        (peer, message) ->
                            Flux.concat(Mono.just(message), Flux.never())
                                .takeUntilOther(peer.onDraining())));
    Probe<byte[]> ticks =
        Probe.on(
            await(nodes.start(Settings.DEFAULT).connect(server.address())).stream(
                "ticks", utf8("")));
    ticks.awaitValues(1);

    await(server.node().closeGracefully());

    ticks.awaitComplete();
  }

  @Test
  void aHandlerWhosePeerIsLostHoldsNoDrainUp() {
    Nodes.Server server =
        nodes.serve(
            builder ->
                builder
                    .drainTimeout(Duration.ofDays(1))
                    .onRequest(
                        "never",
                        (peer, message) -> {
                          started.incrementAndGet();
                          return Mono.never();
                        }));
    Endpoint endpoint = await(nodes.start(Settings.DEFAULT).connect(server.address()));
    Probe.on(endpoint.request("never", utf8("")));
    until("the handler", () -> started.get() == 1);
    Probe<Void> closed = Probe.on(server.node().closeGracefully());
    await(endpoint.onDraining());

    endpoint.close();

    closed.awaitComplete();
  }

  @Test
  void theHandlersAndTheEndpointsShareOneTimeOut() {
    Duration limit = Duration.ofSeconds(2);
    Nodes.Server server =
        nodes.serve(
            builder ->
                builder
                    .drainTimeout(limit)
                    .onStream(
                        "hold", (peer, message) -> Flux.concat(Mono.just(message), Flux.never())));
    Probe<byte[]> held =
        Probe.on(
            await(nodes.start(Settings.DEFAULT).connect(server.address())).stream(
                "hold", utf8("")));
    held.awaitValues(1);
    long begun = System.nanoTime();

    Probe.on(server.node().closeGracefully());

    assertReason(held.awaitError(), Reason.CLOSED);
    assertThat(Duration.ofNanos(System.nanoTime() - begun)).isBetween(limit, limit.multipliedBy(2));
  }

  @Test
  void aHandshakeThatHasOnlyBegunHoldsNoDrainUp() throws IOException {
    Nodes.Server server =
        nodes.serve(
            builder -> builder.connectTimeout(Duration.ofDays(1)).drainTimeout(Duration.ofDays(1)));
    int port = Integer.parseInt(server.address().replaceFirst(".*:", ""));
    try (Socket silent = new Socket(InetAddress.getLoopbackAddress(), port)) {
      silent.setSoTimeout((int) Scale.TIMEOUT.toMillis());
      assertThat(silent.getInputStream().read()).as("the greeting").isEqualTo('P');

      await(server.node().closeGracefully());
    }
  }

  private Endpoint connectOverTcp(String address) {
    return await(nodes.start(builder -> builder.transports("tcp")).connect(address));
  }

  @Test
  void aPeerThatHasJustConnectedLearnsThatItsCallNeverStarted() throws IOException {
    Nodes.Server server = nodes.serve(Settings.DEFAULT);
    try (LateVerdict relay = new LateVerdict(server.address())) {
      Endpoint endpoint = connectOverTcp(relay.address());
      Probe<byte[]> call = Probe.on(endpoint.request("order", utf8("")));

      Probe<Void> closed = Probe.on(server.node().closeGracefully());
      assertFails(endpoint.node().connect(server.address()), Reason.CONNECT_FAILED);
      relay.release();

      assertReason(call.awaitError(), Reason.CLOSED);
      assertThat(((PenstockException) call.awaitError()).neverStarted()).isTrue();
      await(endpoint.onClose());
      closed.awaitComplete();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHandshakeThatStallsAtItsEndIsCutByTheTimeOutOrByClose(boolean close) throws IOException {
    Nodes.Server server =
        nodes.serve(
            builder ->
                builder
                    .connectTimeout(Duration.ofDays(1))
                    .drainTimeout(close ? Duration.ofDays(1) : Duration.ofMillis(50)));
    try (LateVerdict relay = new LateVerdict(server.address())) {
      Endpoint endpoint = connectOverTcp(relay.address());

      Probe<Void> closed = Probe.on(server.node().closeGracefully());
      if (close) {
        server.node().close();
      }

      closed.awaitComplete();
      assertFails(endpoint.onClose(), Reason.PEER_LOST);
    }
  }
}
