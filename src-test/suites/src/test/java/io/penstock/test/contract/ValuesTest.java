package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Bytes;
import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.call.Call;
import io.penstock.call.Interceptor;
import io.penstock.call.Metadata;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** What becomes of a program's values: none leaks another's bytes, and none is lost track of. */
class ValuesTest {
  private final Queue<Object> encoded = new ConcurrentLinkedQueue<>();
  private final Queue<Object> discarded = new ConcurrentLinkedQueue<>();

  private Encoder<Integer> counting(int length) {
    return Encoder.fixed(length, (value, into) -> encoded.add(value));
  }

  private static Interceptor after(Mono<Void> gate) {
    return new Interceptor() {
      @Override
      public <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next) {
        return gate.thenMany(Flux.defer(() -> next.apply(call.metadata())));
      }
    };
  }

  @OnEachTransport
  void bytesThatAnEncoderLeavesAreZero(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(MIB);
    for (int length : new int[] {24, 900, 20 * KIB, 600 * KIB}) {
      byte[] ones = new byte[length];
      Arrays.fill(ones, (byte) -1);
      byte[] expected = new byte[length];
      expected[0] = 1;
      expected[9] = 1;
      // It writes in order, skips, reads what it has not written, and leaves the end.
      Encoder<Boolean> sparse =
          Encoder.fixed(
              length,
              (full, into) -> {
                if (full) {
                  into.put(0, ones);
                } else {
                  into.putByte(0, (byte) 1);
                  into.putByte(9, (byte) (into.getByte(9) | 1));
                }
              });
      Flux<Boolean> inTurn =
          Flux.just(true, false, true, false, false).repeat(length < KIB ? 300 : 3);
      for (Flux<Boolean> source : List.of(inTurn, inTurn.subscribeOn(Schedulers.parallel()))) {
        Flux<byte[]> items = endpoint.channel("mirror", source, sparse, Bytes::toArray);
        Flux<byte[]> replies =
            source
                .take(10)
                .concatMap(full -> endpoint.request("echo", full, sparse, Bytes::toArray));
        Flux<byte[]> puts =
            source
                .take(10)
                .concatMap(full -> remote.put(0, full, sparse).then(remote.get(0, length)));
        assertThat(
                await(
                    Flux.concat(items, replies, puts)
                        .filter(got -> !Arrays.equals(got, ones))
                        .collectList()))
            .isNotEmpty()
            .allMatch(got -> Arrays.equals(got, expected));
      }
    }
  }

  @OnEachTransport(Mode.CMA)
  void aMessageIsEncodedBeforeAnInterceptorWaits(Rig rig) {
    Sinks.Empty<Void> gate = Sinks.empty();
    Endpoint endpoint =
        rig.connect(builder -> builder.interceptOutgoing(after(gate.asMono())), Settings.DEFAULT);
    AtomicInteger reused = new AtomicInteger(1);
    Probe<Integer> reply =
        Probe.on(
            endpoint.request(
                "echo",
                reused,
                Encoder.fixed(4, (value, into) -> into.putInt(0, value.get())),
                bytes -> bytes.getInt(0)));
    reused.set(2);
    gate.tryEmitEmpty();
    assertThat(reply.awaitComplete()).containsExactly(1);
  }

  @OnEachTransport
  void aValueThatIsDecodedWhileItsSubscriberCancelsIsDiscarded(Rig rig) {
    Endpoint endpoint = rig.connect();
    List<Function<Decoder<Integer>, Publisher<Integer>>> kinds =
        List.of(
            decoder -> endpoint.receive(1, decoder),
            decoder -> endpoint.request("echo", 0, counting(8), decoder),
            decoder -> endpoint.request("echo", 0, counting(MIB), decoder),
            decoder -> endpoint.channel("mirror", Flux.just(0), counting(8), decoder));
    rig.tell(side -> await(side.endpoint().send(1, new byte[8])));
    for (Function<Decoder<Integer>, Publisher<Integer>> kind : kinds) {
      CompletableFuture<Subscription> subscription = new CompletableFuture<>();
      Probe.on(
          Flux.from(
                  kind.apply(
                      bytes -> {
                        subscription.join().cancel();
                        return 7;
                      }))
              .doOnSubscribe(subscription::complete)
              .doOnDiscard(Integer.class, discarded::add));
      eventually(() -> assertThat(discarded).containsExactly(7));
      discarded.clear();
    }
  }

  @OnEachTransport
  void eachItemOfASourceIsEncodedOrDiscardedOnce(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.maxMessageSize(MIB));
    for (Flux<Integer> source : List.of(Flux.just(1, 2).take(1), Flux.just(1))) {
      assertFails(
          endpoint.send(1, source, counting(2 * MIB)).doOnDiscard(Integer.class, discarded::add),
          Reason.TOO_LARGE);
      eventually(
          () -> assertThat(Stream.concat(encoded.stream(), discarded.stream())).containsExactly(1));
      encoded.clear();
      discarded.clear();
    }

    AtomicInteger taken = new AtomicInteger();
    Probe<Void> stalled =
        Probe.on(
            endpoint
                .send(
                    2,
                    Flux.<byte[]>generate(sink -> sink.next(new byte[KIB]))
                        .doOnNext(item -> taken.incrementAndGet()))
                .doOnDiscard(byte[].class, discarded::add));
    until("a full window", () -> endpoint.stats().pendingDepth() > 0);
    stalled.cancel();
    eventually(
        () ->
            assertThat(discarded)
                .isNotEmpty()
                .hasSameSizeAs(Set.copyOf(discarded))
                .hasSize(taken.get() - (int) rig.stats().operations(Kind.SEND)));
  }

  @OnEachTransport(Mode.CMA)
  void aDiscardHookOnTheProgressThreadMaySendItsValueAgain(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.maxMessageSize(MIB));
    // Far more than a stack holds, should each try run inside the one before.
    int tries = 20_000;
    endpoint.scheduler().schedule(() -> sendInVain(endpoint, tries));
    until("every try", () -> discarded.size() == tries);
    assertThat(discarded).doesNotHaveDuplicates();
    assertThat(await(endpoint.request("echo", new byte[8]))).hasSize(8);
  }

  @OnEachTransport(Mode.CMA)
  void aDiscardHookThatTriesTheNextEndpointDoesNotRunInsideItself(Rig rig) {
    Endpoint first = rig.connect(builder -> builder.threads(1).maxMessageSize(MIB));
    Endpoint second = rig.connectAgain();
    Function<Endpoint, Mono<Void>> refused =
        endpoint -> endpoint.send(1, Mono.just(1), counting(2 * MIB)).onErrorComplete();
    Consumer<Integer> tryTheSecond =
        value -> {
          refused.apply(second).doOnDiscard(Integer.class, again -> discarded.add(2)).subscribe();
          discarded.add(1);
        };

    onLoop(first, () -> refused.apply(first).doOnDiscard(Integer.class, tryTheSecond).subscribe());

    until("both hooks", () -> discarded.size() == 2);
    assertThat(discarded).containsExactly(1, 2);
  }

  private void sendInVain(Endpoint endpoint, int tries) {
    if (tries > 0) {
      endpoint
          .send(1, Mono.just(tries), counting(2 * MIB))
          .doOnDiscard(
              Integer.class,
              value -> {
                discarded.add(value);
                sendInVain(endpoint, value - 1);
              })
          .onErrorComplete()
          .subscribe();
    }
  }

  @OnEachTransport(Mode.CMA)
  void aRequestThatAnInterceptorRefusesIsDiscarded(Rig rig) {
    Interceptor releasing =
        new Interceptor() {
          @Override
          public <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next) {
            return Flux.from(next.apply(call.metadata()))
                .doOnDiscard(Integer.class, discarded::add);
          }
        };
    rig.connect(
        builder ->
            builder
                .interceptIncoming(releasing)
                .interceptIncoming(after(Mono.error(PenstockException.application(401, "no"))))
                .onRequest("guarded", bytes -> 7, counting(8), (from, value) -> Mono.just(value)),
        Settings.DEFAULT);
    rig.tell(
        side -> assertFails(side.endpoint().request("guarded", new byte[1]), Reason.APPLICATION));
    eventually(() -> assertThat(discarded).containsExactly(7));
  }
}
