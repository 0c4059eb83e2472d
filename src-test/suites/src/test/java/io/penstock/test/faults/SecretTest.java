package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;

/** What a secret protects, and where it never appears. */
class SecretTest {
  private static final String TEXT = "correct horse battery staple";
  private static final Settings SECRET = builder -> builder.secret(utf8(TEXT));

  @OnEachTransport(Mode.TCP)
  void itIsNeverSentAndARecordedHandshakeOpensNothing(Rig rig) throws IOException {
    String address = rig.serve(SECRET);
    Node node = rig.start(SECRET);
    Relay relay = new Relay(address, Relay.UNCHANGED);
    try (relay) {
      await(await(node.connect(relay.address())).closeGracefully());
    }
    for (byte[] recorded : List.of(relay.fromCaller(), relay.fromListener())) {
      assertThat(new String(recorded, StandardCharsets.ISO_8859_1))
          .isNotEmpty()
          .doesNotContain("horse");
    }

    try (Socket again = Sockets.connect(address)) {
      again.getOutputStream().write(relay.fromCaller());
      Sockets.readToEnd(again);
    }
    rig.tell(side -> assertThat(side.endpoints()).hasSize(1));

    try (ServerSocket server = Sockets.listen()) {
      Probe<Endpoint> connecting = Probe.on(node.connect(Sockets.address(server)));
      try (Socket caller = server.accept()) {
        caller.getOutputStream().write(relay.fromListener());
        assertReason(connecting.awaitError(), Reason.AUTHENTICATION_FAILED);
      }
    }
  }

  @OnEachTransport(Mode.CMA)
  void aCallerWithoutItGetsNoDescriptorAndNoLogHoldsIt(Rig rig, @TempDir Path folder) {
    Peer server = rig.useOwnPeer(List.of(), "-Dorg.slf4j.simpleLogger.defaultLogLevel=trace");
    String address = server.serve(Mode.CMA, SECRET, "unix:" + folder.resolve("node.sock"));
    rig.start(builder -> builder.secret(utf8("wrong " + TEXT)));
    Set<String> before = Resources.descriptors();
    assertThat(assertFails(rig.local().node().connect(address), Reason.AUTHENTICATION_FAILED))
        .doesNotContain("horse");
    eventually(() -> assertThat(Resources.descriptors()).isEqualTo(before));
    server.tell(
        side -> assertThat(Resources.mappings()).noneMatch(line -> line.contains("/memfd:")));

    rig.start(SECRET);
    rig.local().connect(address);
    rig.roundTrip();
    assertThat(String.join("\n", server.logLines()))
        .contains("secret")
        .doesNotContain(
            "horse",
            HexFormat.of().formatHex(utf8(TEXT)),
            Base64.getEncoder().encodeToString(utf8(TEXT)),
            Arrays.toString(utf8(TEXT)));
  }
}
