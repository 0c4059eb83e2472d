package io.penstock.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.internal.testing.Recorder;
import io.penstock.internal.testing.ScriptedPeer;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ids of this side's calls: each reply finds its own call, and no other. */
class OutgoingCallsTest {
  @AutoClose
  private final ScriptedPeer peer = new ScriptedPeer(Node.builder(), ScriptedPeer.limits(1000));

  private final Map<Integer, Recorder<byte[]>> open = new HashMap<>();

  /** Makes a call, and returns the id that the peer sees. */
  private int call() {
    Recorder<byte[]> reply = Recorder.on(peer.endpoint.request("r", new byte[0]));
    int id = peer.take().get(0).lane();
    assertThat(open.put(id, reply)).as("another call with id %d", id).isNull();
    return id;
  }

  private void answer(int id) {
    byte[] reply = ByteBuffer.allocate(Integer.BYTES).putInt(id).array();
    peer.send(Frame.REPLY, id, reply);
    assertThat(open.remove(id).values).containsExactly(reply);
    peer.take();
  }

  @Test
  void longCallsKeepTheirPlacesWhileShortOnesPassAndTheTableGrows() {
    for (int round = 0; round < 40; round++) {
      call();
      for (int i = 0; i < 50; i++) {
        answer(call());
      }
    }
    Map.copyOf(open).keySet().forEach(this::answer);
    assertThat(peer.endpoint.stats().openStreams()).isZero();
  }

  @Test
  void aLateReplyDoesNotReachTheCallThatHasTakenItsSlot() {
    int cancelled = call();
    open.remove(cancelled).subscription.cancel();
    peer.take();
    for (int i = 0; i < 100; i++) {
      int id = call();
      peer.send(Frame.REPLY, cancelled, new byte[1]);
      answer(id);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {Integer.MAX_VALUE - 5, Integer.MAX_VALUE - 4})
  void idsWrapAroundAndPassOverOneThatIsInUse(int first) {
    OutgoingCall<?, ?> any = (OutgoingCall<?, ?>) open.get(call()).subscription;
    OutgoingCalls calls = new OutgoingCalls(first);
    assertThat(calls.add(any)).isEqualTo(first);

    assertThat(Stream.generate(() -> calls.add(any)).peek(calls::remove).limit(4))
        .containsExactly(first + 2, first + 4, first + 2, first + 4);
  }
}
