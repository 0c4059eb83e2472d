package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;

/** Two hosts, as network namespaces with a link between them. */
@Tag("once")
@Tag("slow")
class NetworkTest {
  @OnEachTransport(Mode.TCP)
  void hostsFallBackToTcpWithASecretAndFailAtTheTimeOutWhenTheLinkIsCut(Rig rig) {
    List<Peer> hosts = Namespaces.join(rig);
    Peer server = hosts.get(0);
    Peer client = hosts.get(1);
    Settings settings =
        builder ->
            builder
                .transports("cma", "tcp")
                .secret(utf8("between two hosts"))
                .livenessTimeout(Duration.ofSeconds(2));
    String address = server.serve(Mode.TCP, settings, Namespaces.FIRST_HOST + ":0");
    client.tell(
        side -> {
          Node withoutSecret = side.start(Mode.TCP, Settings.DEFAULT);
          assertThat(assertFails(withoutSecret.connect(address), Reason.AUTHENTICATION_FAILED))
              .contains("secret");
        });
    assertThat(Traffic.connect(client, Mode.TCP, settings, address)).isEqualTo("tcp");
    Traffic.bothWays(client, server);

    for (Peer host : hosts) {
      host.tell(
          side -> {
            side.watch(
                "stream",
                inOrder(side.endpoint().stream("numbers", Side.numbers(Source.ENDLESS, 1000)))
                    .ignoreElements());
            side.watch("receive", side.endpoint().receive(1));
          });
    }
    Namespaces.ip(server, "link set wire down");
    for (Peer host : hosts) {
      host.tell(
          side -> {
            assertFails(side.endpoint().request("echo", new byte[1]), Reason.TIMED_OUT);
            assertReason(side.probe("stream").awaitError(), Reason.TIMED_OUT);
            assertReason(side.probe("receive").awaitError(), Reason.TIMED_OUT);
          });
    }
  }

  @OnEachTransport(Mode.TCP)
  void insecureAllowsListeningOnEveryAddress(Rig rig) {
    List<Peer> hosts = Namespaces.join(rig);
    String bound = hosts.get(0).serve(Mode.TCP, Node.Builder::insecure, "0.0.0.0:7000");
    assertThat(bound).endsWith(":7000");
    Traffic.connect(hosts.get(1), Mode.TCP, Settings.DEFAULT, Namespaces.FIRST_HOST + ":7000");
    Traffic.bothWays(hosts.get(0), hosts.get(1));
  }
}
