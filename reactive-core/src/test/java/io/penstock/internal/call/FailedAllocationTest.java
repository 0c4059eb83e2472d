package io.penstock.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import io.penstock.internal.testing.FailingHeap;
import io.penstock.internal.testing.FailingHeapLoader;
import io.penstock.internal.testing.Recorder;
import io.penstock.internal.testing.ScriptedPeer;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Wherever the heap runs out on the progress thread, every call ends and leaves nothing. */
class FailedAllocationTest {
  private static final FailingHeapLoader LOADER = new FailingHeapLoader();

  /** A wait is in vain after 5 s, and at once on a caller's thread. */
  @ParameterizedTest
  @CsvSource({"ABORTED, 0", "ABORTED, 1", "CLOSED, 1", "SERVED, 0", "SERVED, 1", "SERVED, 2"})
  void everyCallEndsAndLeavesNothing(String script, int waits) throws Exception {
    assertThat(LOADER.faultsOf(Sweep.class, script, waits)).isEmpty();
  }

  private enum Script {
    /** All kinds of work, and then this side closes. */
    CLOSED,
    /** The same, but the peer aborts. */
    ABORTED,
    /** The peer's calls, one at a time, on an endpoint that has no other work to be failed for. */
    SERVED
  }

  /** Fails each allocation of a conversation in turn, and returns the faults. */
  public record Sweep(String script, int waits) implements Callable<List<String>> {
    @Override
    public List<String> call() {
      List<String> faults = new ArrayList<>();
      for (int passing = 0; ; passing++) {
        Conversation conversation = new Conversation();
        try (ScriptedPeer peer = conversation.peer) {
          FailingHeap.failAfter(passing, waits, peer.manual.loop::inLoop);
          conversation.run(Script.valueOf(script));
          List<StackTraceElement> stack = FailingHeap.stop();
          List<String> left = conversation.left();
          if (stack.isEmpty()) {
            assertThat(left).as("left without a failure").isEmpty();
            assertThat(peer.closed.reason())
                .as("its end without one")
                .isEqualTo(script.equals("ABORTED") ? Reason.PEER_LOST : Reason.CLOSED);
            assertThat(passing).as("allocations").isGreaterThan(script.equals("SERVED") ? 50 : 200);
            return faults;
          }
          if (!left.isEmpty()) {
            faults.add("%n%s after%s".formatted(left, FailingHeap.placeOf(stack)));
          }
        }
      }
    }
  }

  /** Calls of each type in both directions, which end in each way. */
  private static final class Conversation {
    /** Too long for any credit. */
    private static final int LONG = 300_000;

    private final List<Recorder<?>> subscribers = new ArrayList<>();
    private int sources;
    private final List<Integer> unanswered = new ArrayList<>();
    private boolean mirrors;
    private int nextOurs = Frame.FIRST_CALL;
    private int nextTheirs = Frame.FIRST_CALL + 1;

    final ScriptedPeer peer =
        new ScriptedPeer(
            Node.builder()
                .onRequest("r", (from, message) -> answerTo(message))
                .onStream(
                    "s",
                    (from, message) ->
                        message.length == 8
                            ? Flux.just(message, message).concatWith(endless())
                            : Flux.range(0, 3).map(number -> message))
                .onChannel(
                    "c",
                    (from, input) -> {
                      if (mirrors) {
                        return input;
                      }
                      subscribers.add(Recorder.on(input));
                      return endless();
                    }),
            ScriptedPeer.limits(1000));

    /** By its length, a message is answered never, at once, on demand or with nothing. */
    private Mono<byte[]> answerTo(byte[] message) {
      return switch (message.length) {
        case 8 -> endless().next();
        case 2 -> Mono.just(message).hide();
        case 3 -> Mono.<byte[]>empty().hide();
        default -> Mono.just(message);
      };
    }

    /** Counts in {@link #sources} from its subscription until it is cancelled. */
    private Flux<byte[]> endless() {
      return Flux.<byte[]>never().doOnSubscribe(given -> sources++).doOnCancel(() -> sources--);
    }

    void run(Script script) {
      peer.manual.recovers = true;
      if (script == Script.SERVED) {
        answerEach();
      } else {
        passMessages();
        makeCalls();
        serveCalls();
      }
      if (script == Script.ABORTED) {
        peer.send(Frame.ABORT, 0, ErrorFrame.number(Reason.CLOSED), 0);
      } else {
        peer.endpoint.close();
      }
      peer.take();
    }

    private void passMessages() {
      subscribers.add(Recorder.on(peer.endpoint.receive(1, Decoder.utf8())));
      peer.send(Frame.MESSAGE, 1, new byte[8]);
      peer.send(Frame.MESSAGE, 2, new byte[8]);
      peer.send(Frame.BEGIN, 1, 100);
      peer.sendParts(1, 100);
      for (int id = 1; id <= 2; id++) {
        peer.send(Frame.OFFER, id, 1, LONG, 0, 0);
        peer.manual.pass(Duration.ofSeconds(2));
        peer.sendParts(id, LONG);
      }
      // It never arrives whole.
      peer.send(Frame.BEGIN, 3, 100);
      subscribers.add(Recorder.on(peer.endpoint.send(1, new byte[8])));
      subscribers.add(Recorder.on(peer.endpoint.send(1, new byte[LONG])));
      subscribers.add(
          Recorder.on(
              peer.endpoint.send(2, Flux.just(new byte[8], new byte[LONG]).concatWith(endless()))));
    }

    private int ours(Publisher<?> call, long demand) {
      subscribers.add(Recorder.on(call, demand));
      peer.take();
      nextOurs += 2;
      return nextOurs - 2;
    }

    private void makeCalls() {
      Mono<String> request = peer.endpoint.request("r", "text", Encoder.utf8(), Decoder.utf8());
      peer.send(Frame.REPLY, ours(request, 1), new byte[8]);
      for (int demand = 0; demand < 2; demand++) {
        int inParts = ours(request, demand);
        peer.send(Frame.BEGIN, inParts, 100);
        peer.sendParts(inParts, 100);
        subscribers.get(subscribers.size() - 1).subscription.request(1);
      }
      for (Flux<byte[]> call :
          List.of(peer.endpoint.stream("s", new byte[8]), peer.endpoint.channel("c", endless()))) {
        int ended = ours(call, 5);
        peer.send(Frame.MESSAGE, ended, new byte[8]);
        peer.send(Frame.END, ended);
        peer.send(Frame.STOP, ended);
        cancel(ours(call, 5));
        ours(call, 5);
      }
      int offered = ours(request, 1);
      peer.send(Frame.OFFER, offered, 0, LONG, 0, 0);
      peer.sendParts(offered, LONG);
      cancel(ours(request, 1));
      ours(request, 1);
    }

    private int theirs(Call.Type type, int length) {
      peer.call(nextTheirs, "rsc".charAt(type.ordinal()), type, 5, length);
      nextTheirs += 2;
      return nextTheirs - 2;
    }

    private void serveCalls() {
      theirs(Call.Type.REQUEST, 1);
      for (Call.Type type : Call.Type.values()) {
        int length = type == Call.Type.CHANNEL ? 0 : 8;
        cancel(theirs(type, length));
        theirs(type, length);
      }
      peer.call(nextTheirs, Call.Type.REQUEST, 1, LONG, 0, true);
      peer.sendParts(nextTheirs, LONG);
      nextTheirs += 2;
      peer.setFull(true);
      cancel(theirs(Call.Type.REQUEST, 1));
      cancel(theirs(Call.Type.STREAM, 8));
      theirs(Call.Type.STREAM, 8);
    }

    private void answerEach() {
      mirrors = true;
      expectEnd(theirs(Call.Type.STREAM, 1));
      for (int length = 1; length <= 3; length++) {
        expectEnd(theirs(Call.Type.REQUEST, length));
      }

      int channel = theirs(Call.Type.CHANNEL, 0);
      peer.send(Frame.END, channel);
      expectEnd(channel);
    }

    private void expectEnd(int id) {
      Set<Integer> ends = Set.of(Frame.REPLY, Frame.END, Frame.ERROR);
      boolean ended =
          peer.take().stream().anyMatch(sent -> sent.lane() == id && ends.contains(sent.type()));
      if (peer.closed.ends == 0 && (!ended || peer.endpoint.stats().openStreams() > 0)) {
        unanswered.add(id);
      }
    }

    private void cancel(int id) {
      peer.send(Frame.ERROR, id, ErrorFrame.number(Reason.CANCELLED), 0);
    }

    List<String> left() {
      // An endpoint that has failed keeps what has arrived, until that is read.
      for (int id = 1; id <= 2; id++) {
        subscribers.add(Recorder.on(peer.endpoint.receive(id)));
      }
      peer.take();

      List<String> left = new ArrayList<>();
      for (int i = 0; i < subscribers.size(); i++) {
        if (subscribers.get(i).ends != 1) {
          left.add(subscribers.get(i).ends + " ends of subscriber " + i);
        }
      }
      if (!unanswered.isEmpty()) {
        left.add("the peer's calls " + unanswered);
      }
      if (sources != 0) {
        left.add(sources + " sources");
      }
      if (peer.endpoint.stats().openStreams() != 0) {
        left.add(peer.endpoint.stats().openStreams() + " calls");
      }
      if (peer.memory.heldBytes() != 0) {
        left.add(peer.memory.heldBytes() + " bytes");
      }
      if (peer.memory.reservedBytes() != 0) {
        left.add(peer.memory.reservedBytes() + " reserved bytes");
      }
      if (peer.closed.ends != 1) {
        left.add("the endpoint");
      }
      return left;
    }
  }
}
