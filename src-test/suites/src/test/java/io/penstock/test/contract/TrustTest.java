package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.util.List;

/** Who may connect. */
class TrustTest {
  private static final Settings SECRET =
      builder -> builder.secret(utf8("correct horse battery staple"));

  @OnEachTransport
  void theSameSecretConnects(Rig rig) {
    rig.connect(SECRET);
    assertThat(await(rig.attach(8).fetchAdd(0, 1))).isZero();
  }

  @OnEachTransport
  void aWrongOrMissingSecretIsRefusedAndTheListenerGoesOn(Rig rig) {
    String address = rig.serve(SECRET);
    for (Settings settings :
        List.<Settings>of(
            builder -> builder.secret(utf8("correct horse battery stapl3")), Settings.DEFAULT)) {
      assertThat(assertFails(rig.start(settings).connect(address), Reason.AUTHENTICATION_FAILED))
          .contains("secret");
    }
    rig.tell(side -> assertThat(side.endpoints()).isEmpty());
    rig.start(SECRET);
    rig.local().connect(address);
    rig.roundTrip();
  }

  @OnEachTransport
  void aListenerMustProveTheSecretToo(Rig rig) {
    String address = rig.serve(Settings.DEFAULT);
    assertThat(assertFails(rig.start(SECRET).connect(address), Reason.AUTHENTICATION_FAILED))
        .contains("secret");
  }

  @OnEachTransport
  void listeningBeyondLoopbackNeedsASecretOrInsecure(Rig rig) {
    try (Node node = Node.builder().transports(rig.mode().transport()).build()) {
      assertThat(assertFails(node.listen("0.0.0.0:0"), Reason.INVALID_ARGUMENT))
          .contains("secret", "insecure");
    }
  }
}
