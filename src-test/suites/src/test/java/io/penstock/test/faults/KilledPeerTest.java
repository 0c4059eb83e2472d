package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException.Reason;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Processes that end by {@code SIGKILL}. */
@Tag("slow")
class KilledPeerTest {
  @OnEachTransport
  void allWorkFailsWithinASecondNoMessageIsPartialAndRetryReconnects(Rig rig) {
    Peer victim = rig.useOwnPeer();
    Endpoint endpoint = rig.connect();
    String address = rig.address();
    RemoteRegion remote = rig.attach(side -> side.regionOf(numbered(5, MIB)));
    victim.tell(
        side -> {
          side.watch("small", side.endpoint().send(1, new Source(Source.ENDLESS, 50_000).flux()));
          side.watch(
              "large",
              side.endpoint().send(2, new Source(Source.ENDLESS, Scale.of(8 * MIB, MIB)).flux()));
        });
    List<Probe<Long>> work =
        List.of(
            Probe.on(inOrder(endpoint.receive(1))),
            Probe.on(inOrder(endpoint.receive(2))),
            Probe.on(remote.get(0, MIB).map(Payloads::numberOf).repeat()));
    AtomicInteger connections = new AtomicInteger();
    Probe<Long> retrying =
        Probe.on(
            Flux.usingWhen(
                    endpoint
                        .node()
                        .connect(address)
                        .doOnNext(each -> connections.incrementAndGet()),
                    each -> inOrder(each.stream("numbers", Side.numbers(3, 8))),
                    each -> Mono.fromRunnable(each::close))
                .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, Duration.ofMillis(20))),
            1);
    retrying.awaitValues(1);
    work.forEach(probe -> probe.awaitValues(2));

    victim.kill();
    long killed = System.nanoTime();
    work.forEach(probe -> assertReason(probe.awaitError(), Reason.PEER_LOST));
    assertThat(Duration.ofNanos(System.nanoTime() - killed))
        .isLessThan(Duration.ofSeconds(Scale.of(1, 10)));

    rig.useOwnPeer().serve(rig.mode(), Settings.DEFAULT, address);
    retrying.request(Long.MAX_VALUE);
    assertThat(retrying.awaitComplete()).containsExactly(0L, 0L, 1L, 2L);
    assertThat(connections).hasValue(2);
  }

  @Tag("once")
  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void bothEndsRestartOnTheSameAddressesAndLeaveNothingOnDisk(Rig rig, @TempDir Path folder) {
    Path temporary = folder.resolve("tmp");
    assertThat(temporary.toFile().mkdir()).isTrue();
    List<String> addresses = List.of(Scale.anyPort(), "unix:" + folder.resolve("node.sock"));
    for (int life = 0; life < 2; life++) {
      Peer server = rig.spawn(List.of(), "-Djava.io.tmpdir=" + temporary);
      Peer client = rig.spawn(List.of(), "-Djava.io.tmpdir=" + temporary);
      addresses =
          addresses.stream()
              .map(address -> server.serve(rig.mode(), Settings.DEFAULT, address))
              .toList();
      for (String address : addresses) {
        Traffic.connect(client, rig.mode(), Settings.DEFAULT, address);
        client.tell(side -> await(side.endpoint().request("echo", new byte[1])));
      }
      server.tell(
          side -> {
            side.allocate(MIB, RegionOption.shared());
            assertThat(Resources.mappings())
                .noneMatch(line -> line.contains("/dev/shm") || line.contains("/SYSV"));
          });
      server.kill();
      client.kill();
      assertThat(temporary).isEmptyDirectory();
      assertThat(folder.toFile().list())
          .allMatch(name -> name.equals("tmp") || name.startsWith("node.sock"));
    }
  }

  @OnEachTransport
  void whatHadArrivedIsDeliveredBeforeTheError(Rig rig) {
    Peer victim = rig.useOwnPeer();
    Endpoint endpoint = rig.connect();
    // A reply needs no demand to leave, so it waits here in the call's stream.
    List<Probe<Long>> replies =
        Stream.of(8, 50_000)
            .map(
                length ->
                    Probe.on(
                        endpoint.request("echo", numbered(length, length)).map(Payloads::numberOf),
                        0))
            .toList();
    Probe<Long> messages = Probe.on(inOrder(endpoint.receive(1)), 1);
    victim.tell(
        side ->
            await(
                side.endpoint().send(1, new Source(5, 1000).flux()).then(side.endpoint().flush())));
    rig.settle();

    victim.kill();
    assertFails(endpoint.onClose(), Reason.PEER_LOST);
    replies.forEach(reply -> reply.request(1));
    assertThat(replies).map(Probe::awaitComplete).containsExactly(List.of(8L), List.of(50_000L));
    messages.request(Long.MAX_VALUE);
    assertReason(messages.awaitError(), Reason.PEER_LOST);
    assertThat(messages.values()).isEqualTo(Payloads.range(5));
  }
}
