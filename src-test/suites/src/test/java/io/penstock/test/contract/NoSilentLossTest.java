package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Messages arrive, or somebody hears that they did not. */
class NoSilentLossTest {
  private static final Settings IMPATIENT = builder -> builder.drainTimeout(Duration.ofMillis(200));

  private static Flux<byte[]> messages(int count) {
    return Flux.range(0, count).map(i -> new byte[64]);
  }

  private static void assertCutAfter(Endpoint receiver, int count) {
    AtomicInteger arrived = new AtomicInteger();
    assertThat(
            assertFails(
                receiver.receive(1).doOnNext(message -> arrived.incrementAndGet()).then(),
                Reason.REMOTE_FAILURE))
        .contains("id 1", "missing");
    assertThat(arrived).hasValue(count);
    assertThat(await(receiver.receive(2).count())).isEqualTo(3);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void noSenderIsDroppedBehindASlowAccept(Rig rig) {
    Listener listener = await(rig.start(Settings.DEFAULT).listen(Scale.anyPort()));
    String address = listener.address();
    Mode mode = rig.mode();
    Probe<Long> received =
        Probe.on(listener.accept().concatMap(peer -> peer.receive(1).count(), 0), 0);
    rig.tell(
        side -> {
          Node node = side.start(mode, Settings.DEFAULT);
          await(
              Flux.range(0, 200)
                  .flatMap(
                      i ->
                          node.connect(address)
                              .flatMap(
                                  to ->
                                      to.send(1, new byte[1])
                                          .then(to.flush())
                                          .then(to.closeGracefully())),
                      8)
                  .then());
        });
    listener.close();
    received.request(Long.MAX_VALUE);
    assertThat(received.awaitComplete()).hasSize(200).containsOnly(1L);
  }

  @OnEachTransport
  void aSourceThatFailsFailsTheReceiverOfItsIdAlone(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe.on(endpoint.send(1, messages(100).concatWith(Mono.error(new IOException()))))
        .awaitError();
    await(endpoint.send(2, messages(3)).then(endpoint.closeGracefully()));
    rig.tell(side -> assertCutAfter(side.endpoint(), 100));
  }

  @OnEachTransport(Mode.CMA)
  void soDoesASourceOfSubmittedSends(Rig rig) {
    Endpoint endpoint = rig.connect();
    Flux<Operation> sends = messages(100).map(message -> Operation.send(1, message));
    Probe.on(endpoint.submit(sends.concatWith(Mono.error(new IOException())))).awaitError();
    await(endpoint.send(2, messages(3)).then(endpoint.closeGracefully()));
    rig.tell(side -> assertCutAfter(side.endpoint(), 100));
  }

  @OnEachTransport(Mode.CMA)
  void aListenerDrainsItsOwnEndpointsWhoseHandlersMayStillCallBack(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onRequest(
                    "late",
                    (from, message) -> from.onDraining().then(from.request("echo", message))));
    Endpoint other =
        rig.local().connect(rig.ask(side -> await(side.node().listen(Scale.anyPort())).address()));
    Probe<byte[]> late = Probe.on(endpoint.request("late", new byte[3]));
    await(endpoint.request("echo", new byte[1]));

    rig.tell(side -> await(side.kept(Listener.class).closeGracefully()));

    assertThat(late.awaitComplete()).containsExactly(new byte[3]);
    await(endpoint.onClose());
    rig.roundTrip();
    await(other.closeGracefully());
  }

  @OnEachTransport
  void aSendThatTheOwnDrainCutsFailsTheCloseAndTheReceiver(Rig rig) {
    Endpoint endpoint = rig.connect(IMPATIENT, Settings.DEFAULT);
    Probe.on(endpoint.send(1, messages(100).concatWith(Mono.never())));
    await(endpoint.send(2, messages(3)));
    assertThat(assertFails(rig.local().node().closeGracefully(), Reason.CLOSED))
        .contains("1 sources", "drainTimeout");
    rig.tell(side -> assertCutAfter(side.endpoint(), 100));
  }

  @OnEachTransport
  void aSendThatTheReceiversDrainCutsFailsThatReceiver(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe<Void> cut = Probe.on(endpoint.send(1, messages(100).concatWith(Mono.never())));
    await(endpoint.send(2, messages(3)));
    until("all sends", () -> endpoint.stats().operations(Kind.SEND) == 103);
    rig.tell(
        side -> {
          await(side.endpoint().closeGracefully());
          assertCutAfter(side.endpoint(), 100);
        });
    assertReason(cut.awaitError(), Reason.CLOSED);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aCloseThatThePeerDoesNotConfirmFailsUnlessAFlushDid(Rig rig) {
    Endpoint flushed = rig.connect(IMPATIENT, Settings.DEFAULT);
    Endpoint unflushed = rig.local().connect(rig.address());
    await(flushed.send(1, messages(10)).then(flushed.flush()));
    try (Waits.Release paused = rig.peer().pause()) {
      await(unflushed.send(1, messages(10)));
      Probe<Void> quiet = Probe.on(flushed.closeGracefully());
      assertThat(assertFails(unflushed.closeGracefully(), Reason.TIMED_OUT))
          .contains("may not have arrived");
      quiet.awaitComplete();
    }
  }

  @OnEachTransport
  void aNodeWaitsForTheSubscribersOfAnEndpointThatHasEnded(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe<byte[]> slow = Probe.on(endpoint.receive(1), 20);
    rig.tell(
        side ->
            await(side.endpoint().send(1, messages(2000)).then(side.endpoint().closeGracefully())));

    Probe<Boolean> closed =
        Probe.on(
            rig.local()
                .node()
                .closeGracefully()
                .then(Mono.fromSupplier(() -> endpoint.lanes().get(0).unreadBytes() == 0)));
    await(endpoint.onClose());
    slow.request(Long.MAX_VALUE);
    assertThat(closed.awaitComplete()).containsExactly(true);
    assertThat(slow.awaitComplete()).hasSize(2000);
  }

  @OnEachTransport
  void aCloseSaysWhatSubscribersHaveLeft(Rig rig) {
    Endpoint endpoint =
        rig.connect(builder -> builder.drainTimeout(Duration.ofSeconds(1)), Settings.DEFAULT);
    Probe<byte[]> slow = Probe.on(endpoint.receive(1), 20);
    rig.tell(side -> await(side.endpoint().send(1, messages(2000))));

    assertThat(assertFails(endpoint.closeGracefully(), Reason.CLOSED)).contains("1980 messages");
    assertThat(assertFails(rig.local().node().closeGracefully(), Reason.CLOSED))
        .contains("1980 messages");
    slow.request(Long.MAX_VALUE);
    assertThat(slow.awaitComplete()).hasSize(2000);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void completedSendsOutliveAnAbortWhileThePeerIsBusy(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(16 * MIB));
    int sent;
    try (Waits.Release held = rig.holdPeer()) {
      AtomicInteger completed = new AtomicInteger();
      Probe.on(
          Flux.range(0, 1000)
              .concatMap(
                  i ->
                      endpoint
                          .send(1, new byte[8 * KIB])
                          .doOnSuccess(done -> completed.incrementAndGet())));
      until("a full link", () -> completed.get() == 1000 || endpoint.stats().pendingDepth() > 0);
      endpoint.close();
      assertFails(endpoint.onClose(), Reason.CLOSED);
      sent = onLoop(endpoint, completed::get);
    }
    assertThat(sent).isPositive();
    assertThat(rig.<Long>ask(side -> await(side.endpoint().receive(1).onErrorComplete().count())))
        .isEqualTo(sent);
  }

  @OnEachTransport
  void aStreamThatEndsOnDrainingFails(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onStream(
                    "rows",
                    (caller, request) ->
                        messages(14).concatWith(Mono.never()).transform(caller::failOnDraining)));
    Probe<byte[]> rows = Probe.on(endpoint.stream("rows", new byte[0]));
    rows.awaitValues(14);
    rig.tell(side -> await(side.node().closeGracefully()));
    assertThat(assertReason(rows.awaitError(), Reason.CLOSED)).contains("draining");
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aStreamThatEndsOnDrainingCancelsItsSource(Rig rig) {
    Source source = new Source(Source.ENDLESS, 8);
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onStream(
                    "rows", (caller, request) -> source.flux().transform(caller::failOnDraining)),
            Settings.DEFAULT);
    rig.tell(
        side -> {
          side.watch("rows", side.endpoint().stream("rows", new byte[0]), 1);
          side.probe("rows").awaitValues(1);
        });

    await(endpoint.closeGracefully());

    until("the source to be cancelled", source::isCancelled);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void theGuidesWayToPollLosesNothing(Rig rig) {
    Endpoint endpoint = rig.connect();
    rig.tell(
        side ->
            side.watch(
                "sent",
                side.endpoint().send(1, messages(600).delayElements(Duration.ofMillis(1)))));
    Mono<byte[]> poll =
        endpoint
            .receive(1)
            .next()
            .timeout(Duration.ofMillis(1), Mono.empty(), endpoint.scheduler());
    long deadline = System.nanoTime() + Scale.TIMEOUT.toNanos();
    for (int polled = 0; polled < 600; polled += await(poll) == null ? 0 : 1) {
      assertThat(deadline - System.nanoTime()).as("time left after %d", polled).isPositive();
    }
  }

  @OnEachTransport(Mode.TCP)
  void anEndpointThatATimeoutDropsIsClosed(Rig rig) {
    String address = rig.serve(Settings.DEFAULT);
    Node node = rig.start(Settings.DEFAULT);
    Sinks.Empty<Void> timer = Sinks.empty();
    AtomicReference<Endpoint> made = new AtomicReference<>();
    // The time-out fires while the endpoint is on its way to it.
    Probe<Endpoint> connect =
        Probe.on(
            node.connect(address)
                .doOnNext(
                    endpoint -> {
                      made.set(endpoint);
                      CompletableFuture.runAsync(timer::tryEmitEmpty).join();
                    })
                .timeout(timer.asMono()));

    assertThat(connect.awaitError()).isInstanceOf(TimeoutException.class);
    assertFails(made.get().onClose(), Reason.CLOSED);
    Endpoint kept = await(node.connect(address).timeout(Scale.TIMEOUT).flux().next());
    await(kept.request("echo", new byte[1]).then(kept.closeGracefully()));
  }
}
