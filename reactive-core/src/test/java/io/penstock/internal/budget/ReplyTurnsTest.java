package io.penstock.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.call.Call;
import io.penstock.internal.context.Turn;
import io.penstock.internal.endpoint.ManagedEndpoint;
import io.penstock.internal.testing.ScriptedPeer;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

/** A stream that has waited for room in the budget uses it, however busy its endpoint is. */
class ReplyTurnsTest {
  private static final int BUDGET = 1 << 20;
  private static final int CALL = Frame.FIRST_CALL + 1;

  private final List<String> served = new ArrayList<>();

  @Test
  void aStreamKeepsItsRoomUntilItsEndpointsNextTurn() {
    // Two items exceed the budget, so only the one overdraft can hold any.
    Flux<byte[]> items =
        Flux.generate(
            sink -> {
              served.add("stream");
              sink.next(new byte[BUDGET * 3 / 4]);
            });
    Node.Builder settings =
        Node.builder().receiveMemory(BUDGET).onStream("r", (caller, request) -> items);
    ConnectionLimits ample =
        new ConnectionLimits(BUDGET, BUDGET, 8 * BUDGET, 8 * BUDGET, 100, BUDGET, 30_000);
    try (ScriptedPeer peer = new ScriptedPeer(settings, ample)) {
      peer.call(CALL, 'r', Call.Type.STREAM, 1, 0);
      ExpectedReplies earlier = waitingCall(peer, "earlier");
      peer.send(Frame.DEMAND, CALL, 1);
      waitingCall(peer, "later");
      assertThat(served).containsExactly("stream", "earlier");

      peer.manual.run(
          () -> {
            useUpTurns(peer, 10);
            earlier.close();
          });

      assertThat(served).containsExactly("stream", "earlier", "stream", "later");
    }
  }

  /** Returns a call on another endpoint, which has asked for the room of a long reply. */
  private ExpectedReplies waitingCall(ScriptedPeer peer, String name) {
    ReplyHistory history = new ReplyHistory();
    history.onReply(BUDGET);
    MemoryAccount account = new MemoryAccount(peer.memory, peer.manual.loop, cause -> {});
    ExpectedReplies call = new ExpectedReplies(account, history, () -> served.add(name));
    peer.manual.run(call::mayAsk);
    return call;
  }

  /** Does what a busy source on the same endpoint would. */
  private static void useUpTurns(ScriptedPeer peer, int count) {
    Turn turn = ((ManagedEndpoint) peer.endpoint).context().turn;
    turn.spendSlowStep();
    peer.manual.spend(Duration.ofMillis(2));
    turn.spendSlowStep();
    if (count > 1) {
      turn.defer(() -> useUpTurns(peer, count - 1));
    }
  }
}
