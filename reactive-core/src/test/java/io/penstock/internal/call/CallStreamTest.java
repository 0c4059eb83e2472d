package io.penstock.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.testing.Recorder;
import io.penstock.internal.testing.ScriptedPeer;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Each way in which a call ends, seen from the wire and from the count of open calls. */
class CallStreamTest {
  private static final int OURS = Frame.FIRST_STREAM;
  private static final int THEIRS = Frame.FIRST_STREAM + 1;

  private final List<Flux<byte[]>> inputs = new ArrayList<>();
  private final Sinks.Empty<byte[]> result = Sinks.empty();

  @AutoClose
  private final ScriptedPeer peer =
      new ScriptedPeer(
          Node.builder()
              .onChannel(
                  "c",
                  (from, input) -> {
                    inputs.add(input);
                    return result.asMono();
                  }),
          ScriptedPeer.plainPeer(1000, 100));

  private int open() {
    peer.manual.runUntilIdle();
    return peer.endpoint.stats().openStreams();
  }

  private void openTheirs() {
    peer.send(Frame.OPEN, THEIRS, new byte[] {'c'}, InteractionType.CHANNEL.ordinal(), 1);
  }

  @Test
  void aDrainingCallKeepsItsItemsButDoesNotHoldUpAGracefulClose() {
    Recorder<byte[]> items = Recorder.on(peer.endpoint.stream("s", new byte[1]), 0);
    assertThat(peer.takeTypes()).containsExactly(Frame.OPEN, Frame.MESSAGE);
    Recorder.on(peer.endpoint.closeGracefully());
    peer.send(Frame.MESSAGE, OURS, new byte[3]);
    assertThat(peer.takeTypes()).isEmpty();

    peer.send(Frame.END, OURS);
    assertThat(peer.takeTypes()).containsExactly(Frame.GOODBYE);
    assertThat(open()).isOne();
    items.subscription.request(1);
    assertThat(open()).isZero();
    assertThat(items.values).hasSize(1);
    assertThat(items.isComplete()).isTrue();
  }

  @Test
  void aCancelResetsTheCallOnceAndLateFramesAreDropped() {
    Recorder<byte[]> items = Recorder.on(peer.endpoint.channel("c", Flux.never()));
    peer.take();
    items.subscription.cancel();
    assertThat(peer.takeTypes()).containsExactly(Frame.ERROR);
    assertThat(open()).isZero();
    peer.send(Frame.MESSAGE, OURS, new byte[3]);
    assertThat(items.values).isEmpty();
    assertThat(peer.closed.ends).isZero();
  }

  @Test
  void aStopClosesTheOutputAlone() {
    AtomicBoolean cancelled = new AtomicBoolean();
    Recorder<byte[]> items =
        Recorder.on(
            peer.endpoint.channel("c", Flux.<byte[]>never().doOnCancel(() -> cancelled.set(true))));
    peer.take();
    peer.send(Frame.STOP, OURS);
    peer.send(Frame.MESSAGE, OURS, new byte[3]);
    assertThat(cancelled).isTrue();
    assertThat(items.values).hasSize(1);
    peer.send(Frame.END, OURS);
    assertThat(open()).isZero();
  }

  @Test
  void anErrorComesAfterTheItemsBeforeItAndIsNotAnswered() {
    Recorder<byte[]> items = Recorder.on(peer.endpoint.stream("s", new byte[1]), 0);
    peer.take();
    peer.send(Frame.MESSAGE, OURS, new byte[3]);
    peer.send(Frame.ERROR, OURS, ErrorFrame.number(Reason.APPLICATION), 7);
    assertThat(items.ends).isZero();
    items.subscription.request(1);
    assertThat(peer.takeTypes()).isEmpty();
    assertThat(items.values).hasSize(1);
    assertThat(items.reason()).isEqualTo(Reason.APPLICATION);
    assertThat(open()).isZero();
  }

  @Test
  void anInputWithoutASubscriberIsAbandonedWhenTheResultCompletes() {
    openTheirs();
    result.tryEmitEmpty().orThrow();
    assertThat(peer.takeTypes()).containsExactly(Frame.END, Frame.STOP);
    assertThat(open()).isZero();
    Recorder<byte[]> late = Recorder.on(inputs.get(0));
    peer.take();
    assertThat(late.reason()).isEqualTo(Reason.CANCELLED);
  }

  @Test
  void anInputWithASubscriberOutlivesTheResult() {
    openTheirs();
    Recorder<byte[]> input = Recorder.on(inputs.get(0));
    result.tryEmitEmpty().orThrow();
    assertThat(peer.takeTypes()).containsExactlyInAnyOrder(Frame.DEMAND, Frame.END);
    assertThat(open()).isOne();
    peer.send(Frame.END, THEIRS);
    assertThat(input.isComplete()).isTrue();
    assertThat(open()).isZero();
  }

  @Test
  void aLostPeersErrorComesAfterTheItemsThatHadArrived() {
    Recorder<byte[]> items = Recorder.on(peer.endpoint.stream("s", new byte[1]), 0);
    peer.take();
    peer.send(Frame.MESSAGE, OURS, new byte[3]);
    peer.send(Frame.MESSAGE, OURS, new byte[4]);
    peer.send(Frame.ABORT, 0, ErrorFrame.number(Reason.CLOSED), 0);
    assertThat(peer.closed.ends).isOne();
    assertThat(items.ends).isZero();
    items.subscription.request(2);
    peer.manual.runUntilIdle();
    assertThat(items.values).containsExactly(new byte[3], new byte[4]);
    assertThat(items.ends).isOne();
    assertThat(items.isComplete()).isFalse();
  }
}
