package io.penstock.internal.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.testing.Recorder;
import io.penstock.internal.testing.ScriptedPeer;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GracefulCloseTest {
  @AutoClose
  private final ScriptedPeer peer =
      new ScriptedPeer(
          Node.builder().drainTimeout(Duration.ofSeconds(4)), ScriptedPeer.plainPeer(1000, 100));

  @ParameterizedTest
  @CsvSource({"2, 2", "9, 4"})
  void theEarlierOfItsOwnDeadlineAndItsNodesHolds(int nodeSeconds, int cutSeconds) {
    Recorder<byte[]> call = Recorder.on(peer.endpoint.request("route", new byte[1]));
    peer.take();
    Recorder.on(peer.endpoint.closeGracefully());
    Recorder.on(peer.connection.endpoint().closeBy(Duration.ofSeconds(nodeSeconds).toNanos()));
    peer.take();

    peer.manual.pass(Duration.ofSeconds(cutSeconds).minusMillis(1));
    assertThat(call.ends).isZero();
    peer.manual.pass(Duration.ofMillis(1));
    assertThat(call.reason()).isEqualTo(Reason.CLOSED);
  }
}
