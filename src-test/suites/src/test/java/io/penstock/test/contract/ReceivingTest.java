package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Source;
import java.util.Arrays;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Who gets the messages of an id, and when. */
class ReceivingTest {
  private static void peerSends(Rig rig, int count, int length) {
    rig.tell(
        side ->
            await(
                side.endpoint()
                    .send(1, new Source(count, length).flux())
                    .then(side.endpoint().flush())));
  }

  @OnEachTransport
  void messagesWaitForASubscriberAndWhatOneLeavesStaysForTheNext(Rig rig) {
    Endpoint endpoint = rig.connect();
    peerSends(rig, 10, 100);
    Flux<Long> numbers = endpoint.receive(1).map(Payloads::numberOf);
    assertThat(await(numbers.take(3).collectList())).containsExactly(0L, 1L, 2L);
    assertThat(await(numbers.next())).isEqualTo(3);
    assertThat(await(numbers.takeUntil(n -> n == 5).collectList())).containsExactly(4L, 5L);
    assertThat(await(numbers.take(2).repeat(1).collectList())).containsExactly(6L, 7L, 8L, 9L);
  }

  @OnEachTransport
  void anIdTakesOneSubscriberAtATime(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe<Long> first = Probe.on(inOrder(endpoint.receive(1)));
    assertFails(endpoint.receive(1), Reason.ALREADY_SUBSCRIBED);
    assertFails(endpoint.receiveInto(1, rig.local().allocate(8)), Reason.ALREADY_SUBSCRIBED);
    peerSends(rig, 2, 8);
    assertThat(first.awaitValues(2)).containsExactly(0L, 1L);
  }

  @OnEachTransport
  void aMessageThatDoesNotFitTheSlicesStays(Rig rig) {
    Endpoint endpoint = rig.connect();
    Region target = rig.local().allocate(200);
    peerSends(rig, 1, 100);
    assertThat(assertFails(endpoint.receiveInto(1, target.slice(0, 99)), Reason.TOO_LARGE))
        .contains("99", "100");
    assertThat(await(endpoint.receiveInto(1, target))).isEqualTo(100);
    assertThat(target.toArray()).isEqualTo(Arrays.copyOf(numbered(0, 100), 200));
  }

  @OnEachTransport
  void anIdOutsideItsRangeIsAnErrorSignal(Rig rig) {
    Endpoint endpoint = rig.connect();
    for (int id : List.of(-1, 256)) {
      assertThat(assertFails(endpoint.send(id, new byte[1]), Reason.INVALID_ARGUMENT))
          .contains("255");
      assertFails(endpoint.send(id, Flux.just(new byte[1])), Reason.INVALID_ARGUMENT);
      assertFails(endpoint.receive(id), Reason.INVALID_ARGUMENT);
    }
    rig.roundTrip();
  }

  @OnEachTransport
  void workIsColdAndSubscribingAgainRepeatsIt(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    Mono<Long> add = remote.fetchAdd(0, 1);
    Mono<Void> send = endpoint.send(1, numbered(7, 8));
    await(endpoint.flush());
    assertThat(rig.stats().operations(Kind.ATOMIC) + rig.stats().operations(Kind.SEND)).isZero();
    assertThat(await(add.repeat(2).collectList())).containsExactly(0L, 1L, 2L);
    await(send.then(send));
    assertThat(Lanes.takeAtPeer(rig, 1, 2)).containsExactly(7L, 7L);
  }

  @OnEachTransport
  void aFailingSourceFailsItsSendAfterWhatItHadGiven(Rig rig) {
    Endpoint endpoint = rig.connect();
    RuntimeException broken = new IllegalStateException("broken source");
    Flux<byte[]> source = new Source(3, 8).flux().concatWith(Mono.error(broken));
    assertThat(Probe.on(endpoint.send(1, source)).awaitError()).isSameAs(broken);
    await(endpoint.send(1, numbered(3, 8)));
    assertThat(Lanes.takeAtPeer(rig, 1, 4)).isEqualTo(range(4));
  }
}
