package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.util.List;

/** A little of everything, checked. */
final class Traffic {
  private Traffic() {}

  /** Runs messages, streams, puts, gets and atomics between two peers, in both directions. */
  static void bothWays(Peer first, Peer second) {
    oneWay(first, second);
    oneWay(second, first);
  }

  static void bothWays(Rig rig) {
    Side local = rig.local();
    run(local, rig.ask(Traffic::offer));
    rig.tell(Traffic::verify);
    long key = offer(local);
    rig.tell(side -> run(side, key));
    verify(local);
  }

  private static void oneWay(Peer from, Peer to) {
    long key = to.ask(Traffic::offer);
    from.tell(side -> run(side, key));
    to.tell(Traffic::verify);
  }

  private static long offer(Side side) {
    side.watch("traffic", side.endpoint().receive(7).next().map(Payloads::numberOf));
    return side.regionOf(pattern(1, 300 * KIB)).key();
  }

  private static void run(Side side, long key) {
    Endpoint endpoint = side.endpoint();
    RemoteRegion remote = await(endpoint.attach(key));
    Payloads.assertSame(await(remote.get(0, 300 * KIB)), pattern(1, 300 * KIB), "get");
    Region data = side.regionOf(numbered(2, 300 * KIB));
    await(remote.put(0, data));
    assertThat(await(remote.fetchAdd(0, 0))).isEqualTo(2);
    await(endpoint.send(7, data));
    assertThat(await(inOrder(endpoint.channel("mirror", new Source(200, 1000).flux())).count()))
        .isEqualTo(200);
  }

  private static void verify(Side side) {
    assertThat(numberOf(side.region().toArray())).isEqualTo(2);
    assertThat(side.probe("traffic").awaitComplete()).isEqualTo(List.of(2L));
  }

  /** Has a peer start a node and connect, and returns the transport. */
  static String connect(Peer peer, Mode mode, Settings settings, String address) {
    return peer.ask(
        side -> {
          side.start(mode, settings);
          return side.connect(address).transport();
        });
  }

  /** Returns why a peer's puts are relayed, or an empty text. */
  static String relayReason(Peer peer) {
    return peer.ask(side -> side.endpoint().capabilities().relayReason(Kind.PUT).orElse(""));
  }
}
