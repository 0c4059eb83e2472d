package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Listeners and callers that refuse, stay silent or speak something else. */
class HandshakeTest {
  /** Where a greeting gives the oldest version that its sender speaks. */
  private static final int VERSION_POSITION = 13;

  private static final Settings IMPATIENT =
      builder -> builder.connectTimeout(Duration.ofMillis(Scale.of(300, 2000)));

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void connectSaysWhetherTheListenerRefusedWasSilentOrSpokeAnotherProtocol(Rig rig)
      throws IOException {
    Node node = rig.start(Settings.DEFAULT);
    String address;
    try (ServerSocket server = Sockets.listen()) {
      address = Sockets.address(server);
      Probe<Endpoint> foreign = Probe.on(node.connect(address));
      try (Socket caller = server.accept()) {
        caller.getOutputStream().write(utf8("SSH-2.0-OpenSSH_9.2\r\n"));
        assertThat(assertReason(foreign.awaitError(), Reason.PROTOCOL_ERROR))
            .contains(address, "protocol");
      }

      Probe<Endpoint> dropped = Probe.on(node.connect(address));
      server.accept().close();
      assertThat(assertReason(dropped.awaitError(), Reason.CONNECT_FAILED)).contains(address);

      assertThat(assertFails(rig.start(IMPATIENT).connect(address), Reason.TIMED_OUT))
          .contains(address, "connectTimeout");
    }
    assertThat(assertFails(node.connect(address), Reason.CONNECT_FAILED))
        .contains(address)
        .containsIgnoringCase("refused");
  }

  @OnEachTransport(Mode.TCP)
  void aCallerThatIsSilentOrForeignIsDroppedAndTheListenerGoesOn(Rig rig) throws IOException {
    rig.connect();
    try (Socket foreign = Sockets.connect(rig.address())) {
      foreign.getOutputStream().write(utf8("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"));
      assertThat(Sockets.readToEnd(foreign)).hasSizeLessThan(KIB);
    }
    rig.local().connect(rig.address());
    rig.roundTrip();

    try (Socket silent = Sockets.connect(rig.serve(IMPATIENT))) {
      assertThat(Sockets.readToEnd(silent)).hasSizeLessThan(KIB);
    }
  }

  @OnEachTransport(Mode.TCP)
  void unfinishedHandshakesAreCappedAndKeepNobodyOut(Rig rig) throws IOException {
    String address =
        rig.serve(builder -> builder.maxHandshakes(4).connectTimeout(Duration.ofHours(1)));
    int before = rig.ask(side -> Resources.descriptors().size());
    List<Socket> silent = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      silent.add(Sockets.connect(address));
    }
    for (Socket dropped : silent.subList(0, 16)) {
      Sockets.readToEnd(dropped);
    }
    rig.tell(side -> eventually(() -> assertThat(Resources.descriptors()).hasSize(before + 4)));
    rig.start(Settings.DEFAULT);
    rig.local().connect(address);
    rig.roundTrip();
    for (Socket socket : silent) {
      socket.close();
    }
  }

  @OnEachTransport(Mode.TCP)
  void anotherWireVersionIsRefusedByName(Rig rig) throws IOException {
    String address = rig.serve(Settings.DEFAULT);
    try (Relay relay = new Relay(address, VERSION_POSITION)) {
      assertThat(
              assertFails(
                  rig.start(Settings.DEFAULT).connect(relay.address()), Reason.PROTOCOL_ERROR))
          .contains("version");
    }
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void endpointsBeyondTheLimitAreRefusedUntilOneCloses(Rig rig) {
    Endpoint only = rig.connect(Settings.DEFAULT, builder -> builder.maxEndpoints(1));
    assertThat(
            assertFails(
                only.node().connect(rig.address()), Reason.LIMIT_EXCEEDED, Reason.CONNECT_FAILED))
        .contains("maxEndpoints");
    only.close();
    rig.tell(side -> until("no endpoint", () -> side.node().stats().endpoints() == 0));
    rig.local().connect(rig.address());
    rig.roundTrip();
  }
}
