package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Commands;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/**
 * Addresses as people type them. The peer has a network namespace and a hosts file of its own, so
 * no look-up and no mistyped address leaves it.
 */
@Tag("once")
@Tag("slow")
class AddressTest {
  private static Peer isolated(Rig rig, Path hosts) throws IOException {
    Files.writeString(
        hosts, "127.0.0.1 localhost service.test\n::1 both.test\n127.0.0.1 both.test\n");
    Peer peer = rig.useOwnPeer(Namespaces.unshare("--net"), "-Djdk.net.hosts.file=" + hosts);
    Mode mode = rig.mode();
    peer.tell(side -> side.start(mode, Settings.DEFAULT));
    Namespaces.ip(peer, "link set lo up");
    return peer;
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void everyDocumentedFormConnects(Rig rig, @TempDir Path folder) throws IOException {
    String socket = folder.resolve("a b.sock").toString();
    isolated(rig, folder.resolve("hosts"))
        .tell(
            side -> {
              assertThat(side.listen(" tcp://localhost:7000 ")).endsWith(":7000");
              String v6 = side.listen("[::1]:0");
              String unix = side.listen("unix://" + socket);
              for (String address :
                  List.of(
                      "127.0.0.1:7000",
                      "service.test:7000",
                      "both.test:7000",
                      "TCP://127.0.0.1:7000",
                      "\t localhost:7000\n",
                      v6,
                      "tcp://" + v6,
                      unix,
                      "unix:" + socket,
                      "unix://" + socket)) {
                assertThat(await(side.connect(address).request("echo", new byte[1])))
                    .as(address)
                    .hasSize(1);
              }
              assertThat(assertFails(side.node().listen("127.0.0.1:7000"), Reason.BIND_FAILED))
                  .contains("7000");
              assertThat(assertFails(side.node().listen(unix), Reason.BIND_FAILED))
                  .contains(socket);
              side.connect(unix);
            });
  }

  @OnEachTransport(Mode.TCP)
  void anythingElseGetsAMessageThatNamesTheCause(Rig rig, @TempDir Path folder) throws IOException {
    String file = Files.writeString(folder.resolve("precious"), "keep me").toString();
    isolated(rig, folder.resolve("hosts"))
        .tell(
            side -> {
              Map<String, String> causes =
                  Map.of(
                      "",
                      "empty",
                      "localhost",
                      "no port",
                      "localhost:",
                      "must be a number",
                      "localhost:http",
                      "must be a number",
                      "localhost:65536",
                      "65535",
                      "::1:7000",
                      "brackets",
                      "[::1",
                      "brackets",
                      "http://localhost:7000",
                      "scheme",
                      "unix:",
                      "absolute path",
                      "unix:/" + "x".repeat(200),
                      "107");
              causes.forEach(
                  (address, cause) -> {
                    assertThat(assertFails(side.node().connect(address), Reason.INVALID_ARGUMENT))
                        .as(address)
                        .contains(cause);
                    assertThat(assertFails(side.node().listen(address), Reason.INVALID_ARGUMENT))
                        .as(address)
                        .contains(cause);
                  });
              assertThat(
                      assertFails(side.node().connect("nobody.test:7000"), Reason.CONNECT_FAILED))
                  .contains("nobody.test");
              assertThat(
                      assertFails(
                          side.node().connect("unix:" + file + ".sock"), Reason.CONNECT_FAILED))
                  .contains(file);
              assertThat(assertFails(side.node().listen("unix:" + file), Reason.BIND_FAILED))
                  .contains(file);
            });
    assertThat(Path.of(file)).hasContent("keep me");
  }

  @OnEachTransport(Mode.TCP)
  void aLookUpThatHangsBlocksNoProgressThread(Rig rig, @TempDir Path folder) throws IOException {
    Path hosts = folder.resolve("hosts");
    Peer peer = isolated(rig, hosts);
    peer.tell(
        side -> {
          side.start(Mode.TCP, builder -> builder.connectTimeout(Duration.ofSeconds(1)));
          side.listen("127.0.0.1:7000");
        });
    Traffic.connect(
        peer, Mode.TCP, builder -> builder.connectTimeout(Duration.ofSeconds(1)), "127.0.0.1:7000");
    // Opening a pipe that nobody writes to never returns.
    Files.delete(hosts);
    Commands.run(List.of("mkfifo", hosts.toString()));
    peer.tell(
        side -> {
          Endpoint endpoint =
              side.endpoints().stream()
                  .filter(each -> each.node() == side.node())
                  .findFirst()
                  .orElseThrow();
          Probe<Endpoint> hanging =
              onLoop(endpoint, () -> Probe.on(side.node().connect("slow.test:7000")));
          assertThat(await(endpoint.request("echo", new byte[1]))).hasSize(1);
          assertThat(assertReason(hanging.awaitError(), Reason.TIMED_OUT)).contains("slow.test");
        });
  }
}
