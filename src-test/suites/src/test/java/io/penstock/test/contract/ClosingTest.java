package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.Status;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Aborting and draining endpoints, listeners and nodes. */
class ClosingTest {
  @OnEachTransport
  void closeFailsAllWorkAndThePeerSeesAnError(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    OpenWork work = new OpenWork(rig);
    endpoint.close();
    endpoint.close();
    work.assertAllFail(Reason.CLOSED);
    rig.tell(
        side -> {
          assertFails(side.endpoint().onClose(), Reason.PEER_LOST);
          assertFails(side.endpoint().receive(1), Reason.PEER_LOST);
          until("the handler's source is cancelled", side.source()::isCancelled);
        });
  }

  @OnEachTransport
  void aNodeSaysWhenItHasClosed(Rig rig) {
    Endpoint endpoint = rig.connect();
    Node node = endpoint.node();
    Probe<Void> early = Probe.on(node.onClose());
    rig.roundTrip();
    assertThat(early.hasEnded()).isFalse();
    assertThat(endpoint.remoteAddress()).isEqualTo(rig.address());
    node.close();
    early.awaitComplete();
    await(node.onClose());
  }

  @OnEachTransport
  void thePeersAbortFailsAllWork(Rig rig) {
    rig.connect(Lanes.NARROW);
    OpenWork work = new OpenWork(rig);
    rig.tell(side -> side.endpoint().close());
    work.assertAllFail(Reason.PEER_LOST);
  }

  @OnEachTransport
  void aLargeMessageThatNobodyWantsDoesNotHoldUpThePeersGracefulClose(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Probe<Completion> completions = Probe.on(endpoint.completions());
    Operation large = Operation.send(1, new byte[8192]);
    until(
        "the message is accepted",
        () -> onLoop(endpoint, () -> endpoint.tryPost(large)) == Status.IN_PROGRESS);
    rig.tell(side -> await(side.endpoint().closeGracefully().then(side.endpoint().onClose())));
    assertReason(completions.awaitComplete().get(0).error(), Reason.CLOSED);
  }

  @OnEachTransport
  void aGracefulCloseRefusesNewWorkAndDrainsTheOld(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    RemoteRegion remote = rig.attach(8);
    Probe<Void> sending = Probe.on(endpoint.send(1, new Source(50, 500).flux()));
    Probe<Long> stream = Probe.on(inOrder(endpoint.stream("numbers", Side.numbers(50, 500))), 1);
    Probe<byte[]> receiving = Probe.on(endpoint.receive(2));
    stream.awaitValues(1);
    Probe<Void> closing = Probe.on(endpoint.closeGracefully());

    assertFails(endpoint.send(3, new byte[1]), Reason.CLOSED);
    assertFails(endpoint.request("echo", new byte[1]), Reason.CLOSED);
    assertFails(remote.put(0, new byte[1]), Reason.CLOSED);
    assertThat(closing.hasEnded()).isFalse();

    stream.request(Long.MAX_VALUE);
    long received = rig.ask(side -> await(inOrder(side.endpoint().receive(1)).count()));
    assertThat(received).isEqualTo(50);
    assertThat(stream.awaitComplete()).hasSize(50);
    sending.awaitComplete();
    closing.awaitComplete();
    receiving.awaitComplete();
    await(endpoint.onClose());
    rig.tell(side -> await(side.endpoint().onClose()));
  }

  @OnEachTransport
  void aGracefulCloseFailsWhatHasNotDrainedInTime(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            builder -> builder.drainTimeout(Duration.ofMillis(Scale.of(300, 1500))), Lanes.NARROW);
    Lanes.fill(endpoint, 1);
    Probe<Void> stuck = Probe.on(endpoint.send(1, numbered(4, 100)));
    Probe<byte[]> channel = Probe.on(endpoint.channel("sink", Flux.never()));
    rig.roundTrip();
    Probe.on(endpoint.closeGracefully()).awaitEnd();
    assertReason(stuck.awaitError(), Reason.CLOSED, Reason.TIMED_OUT);
    assertReason(channel.awaitError(), Reason.CLOSED, Reason.TIMED_OUT);
    rig.tell(
        side -> {
          Probe<Long> messages = Probe.on(inOrder(side.endpoint().receive(1)));
          messages.awaitEnd();
          assertThat(messages.count()).isEqualTo(Lanes.FITTING);
        });
  }

  @OnEachTransport
  void messagesOutliveAnOrderlyClose(Rig rig) {
    Endpoint endpoint = rig.connect();
    rig.tell(
        side ->
            await(
                side.endpoint()
                    .send(1, new Source(20, 100).flux())
                    .then(side.endpoint().closeGracefully())));
    await(endpoint.onClose());
    assertThat(await(inOrder(endpoint.receive(1)).count())).isEqualTo(20);
    assertThat(await(endpoint.receiveInto(1, rig.local().allocate(8)))).isNull();
    assertFails(endpoint.send(1, new byte[1]), Reason.CLOSED);
  }

  @OnEachTransport
  void bothSidesMayCloseGracefullyAtOnce(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe<Void> closing;
    try (Waits.Release held = rig.holdPeer()) {
      rig.tell(side -> side.watch("closing", side.endpoint().closeGracefully()));
      closing = Probe.on(endpoint.closeGracefully());
    }
    assertThat(closing.awaitEnd()).isEmpty();
    rig.tell(side -> side.probe("closing").awaitComplete());
    await(endpoint.onClose());
  }

  @OnEachTransport
  void aNodeClosesItsListenersEndpointsAndRegions(Rig rig) {
    Endpoint endpoint = rig.connect();
    Node node = endpoint.node();
    Probe<Endpoint> accepting = Probe.on(await(node.listen(Scale.anyPort())).accept());
    Probe<byte[]> receiving = Probe.on(endpoint.receive(1));
    Region region = node.allocate(8);
    long key = region.key();
    rig.tell(side -> await(side.endpoint().attach(key)));

    Probe<Void> closed = Probe.on(node.onClose());
    rig.roundTrip();
    assertThat(closed.hasEnded()).isFalse();
    node.close();
    closed.awaitComplete();
    assertReason(receiving.awaitError(), Reason.CLOSED);
    accepting.awaitComplete();
    await(region.onClose());
    rig.tell(side -> assertFails(side.endpoint().onClose(), Reason.PEER_LOST));
    assertFails(node.connect(rig.address()), Reason.CLOSED);
    assertFails(node.listen(Scale.anyPort()), Reason.CLOSED);
    assertFails(endpoint.send(1, new byte[1]), Reason.CLOSED);
    assertThrown(() -> node.allocate(8), Reason.CLOSED);
  }

  @OnEachTransport
  void aNodeThatClosesGracefullyDrainsItsEndpoints(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Probe<Void> sending = Probe.on(endpoint.send(1, new Source(50, 500).flux()));
    Probe<Void> closing = Probe.on(endpoint.node().closeGracefully());
    long received = rig.ask(side -> await(inOrder(side.endpoint().receive(1)).count()));
    assertThat(received).isEqualTo(50);
    sending.awaitComplete();
    closing.awaitComplete();
  }

  @OnEachTransport
  void routesAreServedWithoutAcceptAndOutliveTheListener(Rig rig) {
    String address = rig.ask(serving(rig.mode()));
    Node node = rig.start(Settings.DEFAULT);
    rig.mode().verify(rig.local().connect(address));
    rig.roundTrip();
    rig.tell(side -> side.kept(Listener.class).close());
    rig.roundTrip();
    assertFails(node.connect(address), Reason.CONNECT_FAILED);
  }

  private static Peer.Call<String> serving(Mode mode) {
    return side ->
        side.keep(Listener.class, await(side.start(mode, Settings.DEFAULT).listen(Scale.anyPort())))
            .address();
  }

  @OnEachTransport
  void aLateAcceptStillFindsWhatAClosedEndpointBrought(Rig rig) {
    String address = rig.ask(serving(rig.mode()));
    rig.start(Settings.DEFAULT);
    Endpoint endpoint = rig.local().connect(address);
    await(endpoint.send(1, utf8("hello")).then(endpoint.closeGracefully()));
    String found =
        rig.ask(
            side ->
                text(
                    await(
                        side.kept(Listener.class)
                            .accept()
                            .next()
                            .flatMap(late -> late.receive(1).single()))));
    assertThat(found).isEqualTo("hello");
  }

  @OnEachTransport
  void aGracefulCloseLetsAHandlerAnswerAndRefusesThePeersNewStreams(Rig rig) {
    Sinks.One<byte[]> answer = Sinks.one();
    Endpoint endpoint =
        rig.connect(
            builder -> builder.onRequest("slow", (from, message) -> answer.asMono()),
            Settings.DEFAULT);
    rig.tell(
        side ->
            side.watch(
                "slow", side.endpoint().request("slow", new byte[0]).map(Payloads::numberOf)));
    until("the handler has the request", () -> answer.currentSubscriberCount() == 1);
    Probe<Void> closing = Probe.on(endpoint.closeGracefully());
    assertFails(endpoint.flush(), Reason.CLOSED);
    rig.tell(side -> assertFails(side.endpoint().request("echo", new byte[1]), Reason.CLOSED));

    answer.tryEmitValue(numbered(5, 100_000)).orThrow();
    rig.tell(side -> assertThat(side.probe("slow").awaitComplete()).isEqualTo(List.of(5L)));
    closing.awaitComplete();
  }

  @OnEachTransport
  void aGracefulCloseEndsThoughThePeerNeverAnswers(Rig rig) {
    Endpoint endpoint =
        rig.connect(builder -> builder.drainTimeout(Duration.ofMillis(100)), Settings.DEFAULT);
    try (Waits.Release held = rig.holdPeer()) {
      await(endpoint.closeGracefully());
      assertFails(endpoint.onClose(), Reason.TIMED_OUT);
    }
  }

  @OnEachTransport
  void aCallbackMayCloseItsOwnNode(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe<byte[]> closing =
        Probe.on(endpoint.receive(1).doOnNext(message -> endpoint.node().close()));
    rig.tell(
        side -> side.watch("send", side.endpoint().send(1, new Source(Source.ENDLESS, 8).flux())));
    assertReason(closing.awaitError(), Reason.CLOSED);
    rig.tell(side -> assertReason(side.probe("send").awaitError(), Reason.PEER_LOST));
  }
}
