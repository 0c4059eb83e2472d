package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Capabilities;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.TransportInfo;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.util.Locale;
import java.util.stream.Stream;

/** Which transport {@code connect} takes, and what it says about it. */
class ChoiceTest {
  private static final Settings ANY = builder -> builder.transports("cma", "verbs", "tcp");

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED, Mode.TCP, Mode.VERBS})
  void takesTheBestTransportThatBothEndsAllow(Rig rig) {
    String transport = rig.mode().transport();
    Settings thenTcp =
        builder ->
            builder.transports(
                Stream.of(transport.toUpperCase(Locale.ROOT), "TCP")
                    .distinct()
                    .toArray(String[]::new));
    Endpoint endpoint = rig.connect(thenTcp, ANY);
    assertThat(endpoint.node().stats().endpoints(transport)).isEqualTo(1);
    assertThat(endpoint.node().transports().get(0).name()).isEqualTo(transport);
    assertThat(endpoint.node().transports().get(0).isUsable()).isTrue();
    assertThat(rig.connect(ANY, Settings.DEFAULT).transport()).isEqualTo(transport);
  }

  @OnEachTransport(Mode.CMA)
  void theDefaultOnOneHostIsCma(Rig rig) {
    String address = rig.serve(ANY);
    try (Node node = Node.create()) {
      assertThat(node.transports().stream().map(TransportInfo::name))
          .containsExactly("cma", "verbs", "tcp");
      assertThat(await(node.connect(address)).transport()).isEqualTo("cma");
    }
  }

  @OnEachTransport({Mode.CMA, Mode.VERBS})
  void aPinnedTransportThatThePeerLacksFailsWithTheReason(Rig rig) {
    String address = rig.serve(builder -> builder.transports("tcp"));
    assertThat(
            assertFails(rig.start(Settings.DEFAULT).connect(address), Reason.TRANSPORT_UNAVAILABLE))
        .contains(rig.mode().transport());
  }

  @OnEachTransport(Mode.TCP)
  void logsOnceWhyItPassedOverABetterTransport(Rig rig) {
    rig.start(Settings.DEFAULT);
    String address = rig.local().listen(Scale.anyPort());
    Peer peer = rig.useOwnPeer();
    peer.tell(
        side -> {
          side.start(Mode.CMA, builder -> builder.transports("cma", "tcp"));
          range(3).forEach(i -> Mode.TCP.verify(side.connect(address)));
        });
    assertThat(peer.logLines())
        .filteredOn(line -> line.contains("cma"))
        .singleElement()
        .asString()
        .contains("tcp");
  }

  @OnEachTransport(Mode.TCP)
  void anUnknownTransportIsRefusedByName(Rig rig) {
    assertThat(
            assertThrown(
                () -> rig.start(builder -> builder.transports("udp")), Reason.INVALID_ARGUMENT))
        .contains("udp", "tcp");
  }

  @OnEachTransport
  void capabilitiesSayWhatIsRelayedAndWhy(Rig rig) {
    Capabilities capabilities = rig.connect().capabilities();
    for (Kind kind : Kind.values()) {
      assertThat(capabilities.relayReason(kind).isPresent())
          .isEqualTo(capabilities.isRelayed(kind));
    }
    assertThat(capabilities.isRelayed(Kind.SEND)).isFalse();
    if (rig.mode() == Mode.CMA_DENIED) {
      assertThat(capabilities.relayReason(Kind.PUT).orElseThrow()).contains("EPERM", "seccomp");
    }
  }
}
