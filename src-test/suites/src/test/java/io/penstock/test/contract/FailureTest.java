package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.time.Duration;

/** A peer that dies, and one that only pauses. */
class FailureTest {
  @OnEachTransport
  void aDeathEndsAllWorkOnceAfterWhatHadArrived(Rig rig) {
    Peer peer = rig.useOwnPeer();
    Endpoint endpoint = rig.connect(Lanes.NARROW);
    OpenWork work = new OpenWork(rig);
    Probe<Long> unread = Probe.on(inOrder(endpoint.receive(1)), 0);
    Region attached = rig.local().allocate(8);
    long key = attached.key();
    peer.tell(
        side -> {
          await(side.endpoint().attach(key));
          await(side.endpoint().send(1, new Source(20, 100).flux()).then(side.endpoint().flush()));
        });

    peer.kill();
    work.assertAllFail(Reason.PEER_LOST);
    assertThat(unread.hasEnded()).isFalse();
    unread.request(Long.MAX_VALUE);
    assertReason(unread.awaitError(), Reason.PEER_LOST);
    assertThat(unread.values()).isEqualTo(range(20));
    attached.close();
    await(attached.onClose());
  }

  @OnEachTransport
  void aPauseShorterThanTheTimeOutIsNotADeath(Rig rig) {
    Endpoint endpoint = rig.connect();
    int count = Scale.of(5000, 100);
    Probe<Long> stream =
        Probe.on(inOrder(endpoint.stream("numbers", Side.numbers(count, 500))), 10);
    stream.awaitValues(10);
    try (Waits.Release paused = rig.peer().pause()) {
      stream.request(Long.MAX_VALUE);
      Waits.letPass(Duration.ofMillis(300));
      assertThat(stream.hasEnded()).isFalse();
    }
    assertThat(stream.awaitComplete()).hasSize(count);
  }

  @OnEachTransport
  void heartbeatsKeepAnIdleEndpointAliveAndSilenceEndsIt(Rig rig) {
    Duration timeout = Duration.ofMillis(Scale.of(1000, 3000));
    Endpoint endpoint = rig.connect(builder -> builder.livenessTimeout(timeout), Lanes.NARROW);
    OpenWork work = new OpenWork(rig);
    Waits.letPass(timeout.multipliedBy(3).dividedBy(2));
    rig.roundTrip();
    try (Waits.Release paused = rig.peer().pause()) {
      work.assertAllFail(Reason.TIMED_OUT);
      assertThat(assertFails(endpoint.onClose(), Reason.TIMED_OUT)).contains("livenessTimeout");
    }
    rig.tell(side -> assertFails(side.endpoint().onClose(), Reason.PEER_LOST));
  }
}
