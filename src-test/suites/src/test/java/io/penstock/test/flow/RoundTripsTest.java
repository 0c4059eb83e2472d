package io.penstock.test.flow;

import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** How many round trips work takes on a long link, with the default settings. */
class RoundTripsTest {
  private final Cluster cluster = new Cluster();
  private final Cluster.Ends ends = cluster.connect(cluster.host(), cluster.host());
  private final Endpoint client = ends.client();

  private int echo(int length) {
    return cluster.roundTripsOf(client.request("echo", new byte[length]));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4064, 4065, 32 * KIB, 64 * KIB})
  void aRequestTakesOneFromTheFirstCallOn(int length) {
    for (int call = 0; call < 50; call++) {
      assertThat(echo(length)).as("call %d", call).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {200 * KIB, 300 * KIB, MIB})
  void aLongerRequestTakesOneAfterAFewCalls(int length) {
    cluster.roundTripsOf(client.request("echo", new byte[length]).repeat(2));
    assertThat(cluster.roundTripsOf(client.request("echo", new byte[length]).repeat(49)))
        .isEqualTo(50);
  }

  @ParameterizedTest
  @ValueSource(ints = {KIB, 8 * KIB})
  void aNewStreamOfAHundredItemsTakesThreeAtMost(int length) {
    assertThat(cluster.roundTripsOf(client.stream("items", Side.numbers(100, length))))
        .isLessThanOrEqualTo(3);
  }

  @Test
  void aRequestThatIsCancelledHalfWayIsSentToItsEndAndCounted() {
    Endpoint slow = cluster.connect(cluster.host(), cluster.host(), Cluster.SLOW).client();
    Mono<byte[]> request = slow.request("echo", new byte[500 * KIB]);
    // These grow the credit, so that the next one begins without a grant.
    cluster.roundTripsOf(request.repeat(2));
    Disposable call = request.subscribe();
    cluster.roundTrips(1);
    assertThat(slow.stats().operations(Kind.SEND)).isEqualTo(3);
    call.dispose();
    cluster.roundTrips(20);
    assertThat(slow.stats().operations(Kind.SEND)).isEqualTo(4);
  }

  @Test
  void aBusyStreamLeavesRequestsTheirCredit() {
    Disposable busy = client.stream("items", Side.numbers(Source.ENDLESS, 8 * KIB)).subscribe();
    assertThat(echo(64 * KIB)).isOne();
    busy.dispose();
  }

  @Test
  void callsThatHoldAllTheEndpointsCreditStallNoOther() {
    Endpoint caller =
        cluster
            .connect(
                cluster.host(),
                cluster.host(
                    builder ->
                        builder
                            .window(256 * KIB)
                            .onRequest("never", (from, message) -> Mono.never())))
            .client();
    for (int call = 0; call < 8; call++) {
      Probe.on(caller.request("never", new byte[64 * KIB - 32]));
    }
    assertThat(cluster.roundTripsOf(caller.request("echo", new byte[100]))).isOne();
    assertThat(cluster.roundTripsOf(caller.request("echo", new byte[64 * KIB]))).isEqualTo(2);
  }

  /** Returns the bytes that arrive in a round trip, once the window has had time to grow. */
  private long steadyBytes(Flux<byte[]> messages) {
    AtomicLong bytes = new AtomicLong();
    Disposable reading = messages.subscribe(message -> bytes.addAndGet(message.length));
    cluster.roundTrips(12);
    bytes.set(0);
    cluster.roundTrips(4);
    reading.dispose();
    return bytes.get() / 4;
  }

  @ParameterizedTest
  @ValueSource(ints = {KIB, 64 * KIB, 300 * KIB, MIB})
  void aStreamComesToCarryMostOf16MiBInEach(int length) {
    assertThat(steadyBytes(client.stream("items", Side.numbers(Source.ENDLESS, length))))
        .isBetween(12L * MIB, 17L * MIB);
  }

  @ParameterizedTest
  @ValueSource(ints = {KIB, 64 * KIB, 300 * KIB, MIB})
  void anIdComesToCarryMostOf16MiBInEach(int length) {
    Probe.on(ends.server().send(1, Flux.just(new byte[length]).repeat()));
    assertThat(steadyBytes(client.receive(1))).isBetween(12L * MIB, 17L * MIB);
  }

  @Test
  void largeMessagesOverlapWithShortOnesBetweenThem() {
    Probe.on(ends.server().send(1, Flux.just(new byte[16], new byte[MIB]).repeat()));
    assertThat(steadyBytes(client.receive(1))).isGreaterThan(10L * MIB);
  }

  @Test
  void aSecondStreamGetsItsPartOfTheRoomForGrowth() {
    Flux<byte[]> endless = client.stream("items", Side.numbers(Source.ENDLESS, 64 * KIB));
    endless.subscribe();
    cluster.roundTrips(10);
    assertThat(steadyBytes(endless)).isGreaterThan(4L * MIB);
  }

  @ParameterizedTest
  @ValueSource(ints = {KIB, 100 * KIB})
  void aWindowThatTheUserSetStaysTheLimit(int length) {
    Cluster.Ends fixed =
        cluster.connect(cluster.host(builder -> builder.window(512 * KIB)), cluster.host());
    Probe.on(fixed.server().send(1, Flux.just(new byte[length]).repeat()));
    assertThat(steadyBytes(fixed.client().receive(1))).isBetween(300L * KIB, 512L * KIB);
    assertThat(steadyBytes(fixed.client().stream("items", Side.numbers(Source.ENDLESS, length))))
        .isBetween(300L * KIB, 512L * KIB);
  }

  /** Makes 32 calls of 1 MiB at once, and returns how many of them take one round trip. */
  private long callsOnCredit() {
    byte[] message = new byte[MIB];
    Probe<byte[]> replies =
        Probe.on(Flux.range(0, 32).flatMap(call -> client.request("length", message)));
    cluster.roundTrips(1);
    long first = replies.count();
    cluster.roundTripsUntil(replies::hasEnded);
    return first;
  }

  @Test
  void theEndpointsCreditGrowsTo8MiBAndShrinksWhenIdle() {
    assertThat(callsOnCredit()).isZero();
    assertThat(callsOnCredit()).isEqualTo(7);
    cluster.pass(Duration.ofSeconds(15));
    assertThat(callsOnCredit()).isZero();
  }
}
