package io.penstock.test.faults;

import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Mono;

@Tag("slow")
@Tag("once")
class HeldThreadTest {
  private static long warnings(Peer peer) {
    return peer.logLines().stream()
        .filter(line -> line.contains("has been held for a second"))
        .count();
  }

  @OnEachTransport(Mode.TCP)
  void aCallbackThatHoldsTheThreadGetsOneWarningWithItsStackAndAnIdleThreadNone(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder.onRequest(
                    "block", (peer, message) -> Mono.fromRunnable(HeldThreadTest::blockForAWhile)));
    Waits.letPass(Duration.ofMillis(1500));
    assertThat(warnings(rig.peer())).isZero();

    await(endpoint.request("block", new byte[0]));

    assertThat(warnings(rig.peer())).isOne();
    assertThat(rig.peer().logLines())
        .anyMatch(line -> line.contains("HeldThreadTest.blockForAWhile"));
  }

  private static void blockForAWhile() {
    Waits.letPass(Duration.ofSeconds(3));
  }
}
