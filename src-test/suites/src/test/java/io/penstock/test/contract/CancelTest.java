package io.penstock.test.contract;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.hold;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What cancelling stops, and what it lets run. */
class CancelTest {
  @OnEachTransport
  void aQueuedMessageLeavesTheQueueAndNeverStarts(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Lanes.fill(endpoint, 1);
    Probe<Void> cancelled = Probe.on(endpoint.send(1, numbered(99, 100)));
    Probe<Void> kept = Probe.on(endpoint.send(1, numbered(4, 100)));
    assertThat(rig.stats().pendingDepth()).isEqualTo(2);
    cancelled.cancel();
    assertThat(rig.stats().pendingDepth()).isEqualTo(1);
    assertThat(Lanes.takeAtPeer(rig, 1, 5)).isEqualTo(range(5));
    kept.awaitComplete();
    assertThat(cancelled.hasEnded()).isFalse();
  }

  @OnEachTransport
  void aLargeMessageWithoutDemandIsWithdrawn(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Region source = rig.local().regionOf(numbered(99, 20_000));
    Probe<Void> cancelled = Probe.on(endpoint.send(1, source));
    rig.settle();
    cancelled.cancel();
    source.close();
    await(source.onClose());
    Probe.on(endpoint.send(1, numbered(0, 20_000)));
    assertThat(Lanes.takeAtPeer(rig, 1, 1)).containsExactly(0L);
  }

  @OnEachTransport
  void postedPutsRunToTheirEndAndQueuedOnesNeverStart(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.SHALLOW);
    int count = Lanes.slots(rig) + 20;
    RemoteRegion remote = rig.attach(8L * count);
    Region ones = rig.local().allocate(8);
    ones.putLong(0, 1);
    int queued =
        onLoop(
            endpoint,
            () -> {
              List<Probe<Void>> puts =
                  range(count).stream().map(i -> Probe.on(remote.put(8 * i, ones))).toList();
              int depth = endpoint.stats().pendingDepth();
              puts.forEach(Probe::cancel);
              ones.close();
              return depth;
            });
    assertThat(queued).isBetween(1, count - 1);
    await(ones.onClose());
    await(endpoint.flush());
    List<Long> words =
        rig.ask(side -> range(count).stream().map(i -> side.region().getLong(8 * i)).toList());
    assertThat(words)
        .isEqualTo(range(count).stream().map(i -> i < count - queued ? 1L : 0L).toList());
  }

  @OnEachTransport
  void aCancelledPutOfManySegmentsKeepsItsMemoryAndArrivesWhole(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = Scale.of(32 * MIB, 300 * KIB);
    RemoteRegion remote = rig.attach(size);
    Region source = rig.local().regionOf(pattern(1, size));
    await(remote.put(0, source.slice(0, 8)));
    endpoint
        .scheduler()
        .schedule(
            () -> {
              Probe.on(remote.put(0, source)).cancel();
              source.close();
            });
    await(source.onClose());
    await(endpoint.flush());
    rig.tell(side -> Payloads.assertSame(side.region().toArray(), pattern(1, size), "the put"));
  }

  @OnEachTransport
  void cancellingASendCancelsItsSource(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Source source = new Source(Source.ENDLESS, 100);
    Probe<Void> sending = Probe.on(endpoint.send(1, source.flux()));
    until("a queued message", () -> endpoint.stats().pendingDepth() > 0);
    sending.cancel();
    until("the source is cancelled", source::isCancelled);
  }

  @OnEachTransport
  void cancellingAStreamCancelsTheRemoteSource(Rig rig) {
    Endpoint endpoint = rig.connect();
    Flux<byte[]> endless = endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 100));
    assertThat(await(inOrder(endless).takeUntil(n -> n == 20).count())).isEqualTo(21);
    rig.tell(side -> until("the source is cancelled", side.source()::isCancelled));
  }

  @OnEachTransport
  void cancellingARequestCancelsItsHandler(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onRequest(
                    "never",
                    (from, message) ->
                        Mono.<byte[]>never()
                            .doOnCancel(() -> from.send(1, utf8("cancelled")).subscribe())));
    Probe<byte[]> request = Probe.on(endpoint.request("never", new byte[0]));
    rig.settle();
    request.cancel();
    assertThat(text(await(endpoint.receive(1).next()))).isEqualTo("cancelled");
  }

  @OnEachTransport
  void aCancelledConnectClosesItsResult(Rig rig) {
    Endpoint endpoint = rig.connect();
    Node node = endpoint.node();
    Probe<Endpoint> connecting;
    try (Waits.Release held = rig.holdPeer()) {
      connecting = Probe.on(node.connect(rig.address()));
      await(Mono.delay(Duration.ofMillis(20), endpoint.scheduler()));
      connecting.cancel();
    }
    // This handshake starts later, so by its end the first has gone as far as it ever will.
    await(node.connect(rig.address())).close();
    eventually(() -> assertThat(node.stats().endpoints()).isEqualTo(1));
    rig.tell(side -> eventually(() -> assertThat(side.node().stats().endpoints()).isEqualTo(1)));
    assertThat(connecting.values()).isEmpty();
  }

  @OnEachTransport
  void aCancelledAttachClosesItsResult(Rig rig) {
    Endpoint endpoint = rig.connect();
    long key = rig.ask(side -> side.allocate(8).key());
    try (Waits.Release held = rig.holdPeer()) {
      Probe<RemoteRegion> attaching = Probe.on(endpoint.attach(key));
      await(Mono.delay(Duration.ofMillis(1), endpoint.scheduler()));
      attaching.cancel();
    }
    rig.settle();
    // Were this side still attached, the owner would wait for it to acknowledge.
    try (Waits.Release held = hold(endpoint)) {
      rig.tell(
          side -> {
            side.region().close();
            await(side.region().onClose());
          });
    }
  }

  @OnEachTransport
  void aMessageCancelledOnTheProgressThreadNeverStartsThoughCreditHasJustCome(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Lanes.fill(endpoint, 1);
    Probe<Void> queued = Probe.on(endpoint.send(1, numbered(99, 100)));
    Probe<byte[]> trigger =
        Probe.on(endpoint.receive(2).next().doOnNext(message -> queued.cancel()));
    rig.settle();
    // The message that cancels, and the credit, are both there when this side next looks.
    try (Waits.Release held = hold(endpoint)) {
      rig.tell(side -> await(side.endpoint().send(2, new byte[1])));
      Lanes.takeAtPeer(rig, 1, Lanes.FITTING);
      rig.tell(side -> await(Mono.delay(Duration.ofMillis(1), side.endpoint().scheduler())));
    }
    trigger.awaitComplete();
    await(endpoint.send(1, numbered(4, 100)));
    assertThat(Lanes.takeAtPeer(rig, 1, 1)).containsExactly(4L);
  }
}
