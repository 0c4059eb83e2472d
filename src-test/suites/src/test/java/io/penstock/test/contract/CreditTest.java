package io.penstock.test.contract;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Operation;
import io.penstock.Status;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Mono;

/** A slow consumer slows its own producer, and no other. */
class CreditTest {
  @OnEachTransport
  void anIdsWindowIs256KiBAndAMessageCostsItsLengthPlus32(Rig rig) {
    Endpoint endpoint = rig.connect();
    assertThat(endpoint.capabilities().window()).isEqualTo(256 * KIB);
    Source source = new Source(Source.ENDLESS, KIB - 32);
    Probe<Void> sending = Probe.on(endpoint.send(1, source.flux()));
    until("a full window", () -> endpoint.stats().operations(Kind.SEND) >= 256);
    assertThat(rig.settled(source::emitted)).as("about what fits").isBetween(256L, 256L + 64);
    assertThat(source.largestDemand()).isLessThanOrEqualTo(256);
    sending.cancel();
    await(endpoint.closeGracefully());
    long arrived = rig.ask(side -> await(inOrder(side.endpoint().receive(1)).count()));
    assertThat(arrived).isEqualTo(256);
  }

  @OnEachTransport
  void emptyMessagesUseUpCreditToo(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    await(endpoint.send(1, Mono.just(new byte[0]).repeat(4 * KIB / 32 - 1)));
    assertThat(onLoop(endpoint, () -> endpoint.tryPost(Operation.send(1, new byte[0]))))
        .isEqualTo(Status.NO_RESOURCE);
  }

  @OnEachTransport
  void aSourceIsAskedFor256ItemsAtMost(Rig rig) {
    Endpoint endpoint = rig.connect();
    int count = Scale.of(100_000, 1000);
    rig.tell(side -> side.watch("count", inOrder(side.endpoint().receive(1)).take(count).count()));
    Source source = new Source(count, 8);
    await(endpoint.send(1, source.flux()));
    assertThat(source.largestDemand()).isBetween(1L, 256L);
    Object received = rig.ask(side -> side.probe("count").awaitComplete().get(0));
    assertThat(received).isEqualTo((long) count);
  }

  @OnEachTransport
  void aSourceOfLongMessagesIsAskedOnlyForAboutWhatFits(Rig rig) {
    Endpoint endpoint = rig.connect();
    Source source = new Source(Source.ENDLESS, 100 * KIB);
    Probe<Void> sending = Probe.on(endpoint.send(1, source.flux()));
    assertThat(rig.settled(source::emitted)).isBetween(2L, 6L);
    sending.cancel();
  }

  @OnEachTransport
  void theProducerFollowsTheConsumer(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    Source source = new Source(Source.ENDLESS, Lanes.LENGTH);
    Probe<Void> sending = Probe.on(endpoint.send(1, source.flux()));
    for (int consumed = 10; consumed <= 30; consumed += 10) {
      assertThat(Lanes.takeAtPeer(rig, 1, 10))
          .isEqualTo(range(consumed).subList(consumed - 10, consumed));
      assertThat(rig.settled(source::emitted))
          .isBetween((long) consumed, consumed + 3L * Lanes.FITTING);
    }
    assertThat(rig.stats().noResourceCount()).isPositive();
    sending.cancel();
  }

  @OnEachTransport
  void aBlockedSenderGetsAllFreedCreditHoweverLittle(Rig rig) {
    Endpoint endpoint = rig.connect();
    await(endpoint.send(1, numbered(0, 8)));
    Probe<Void> wholeWindow = Probe.on(endpoint.send(1, numbered(1, 256 * KIB - 32)));
    rig.settle();
    assertThat(wholeWindow.hasEnded()).isFalse();
    assertThat(Lanes.takeAtPeer(rig, 1, 1)).containsExactly(0L);
    wholeWindow.awaitComplete();
  }

  @OnEachTransport
  void stalledLanesStallNeitherOtherLanesNorControlTraffic(Rig rig) {
    Endpoint endpoint = rig.connect();
    List<Probe<?>> stalled = new ArrayList<>();
    for (int id = 0; id < Scale.of(64, 2); id++) {
      stalled.add(Probe.on(endpoint.send(id, new Source(Source.ENDLESS, 30_000).flux())));
    }
    stalled.add(Probe.on(endpoint.channel("sink", new Source(Source.ENDLESS, 100).flux())));
    stalled.add(Probe.on(endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 100)), 1));
    rig.settled(() -> endpoint.stats().bytes(Kind.SEND) / 30_000);

    int count = Scale.of(1000, 40);
    rig.tell(side -> side.watch("free", inOrder(side.endpoint().receive(100))));
    await(endpoint.send(100, new Source(count, 10_000).flux()));
    rig.tell(side -> side.probe("free").awaitValues(count));
    assertThat(await(inOrder(endpoint.stream("numbers", Side.numbers(count, 500))).count()))
        .isEqualTo(count);
    assertThat(await(rig.attach(8).fetchAdd(0, 1))).isZero();
    await(endpoint.flush());
    assertThat(stalled).noneMatch(Probe::hasEnded);
    stalled.forEach(Probe::cancel);
  }

  @OnEachTransport
  void eachSideKeepsToTheOthersWindow(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(64 * KIB), Lanes.NARROW);
    assertThat(endpoint.capabilities().window()).isEqualTo(4 * KIB);
    int seenByPeer = rig.ask(side -> side.endpoint().capabilities().window());
    assertThat(seenByPeer).isEqualTo(64 * KIB);
    rig.tell(side -> await(side.endpoint().send(1, new Source(64, KIB - 32).flux())));
    assertThat(await(inOrder(endpoint.receive(1)).take(64).count())).isEqualTo(64);
  }
}
