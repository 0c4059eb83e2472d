package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.ARRAYS;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.MutableBytes;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import io.penstock.call.Interceptor;
import io.penstock.call.Metadata;
import io.penstock.call.Topic;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Source;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** One source reaches many subscribers, each at its own pace. This process publishes. */
class TopicsTest {
  private static final int LONG = 50 * KIB;

  private final Sinks.Many<byte[]> feed = Sinks.many().unicast().onBackpressureBuffer();
  private final AtomicInteger encoded = new AtomicInteger();
  private final Encoder<byte[]> counting =
      new Encoder<>() {
        @Override
        public int size(byte[] value) {
          return value.length;
        }

        @Override
        public void encode(byte[] value, MutableBytes into) {
          encoded.incrementAndGet();
          into.put(0, value);
        }
      };
  private long emitted;

  private Topic topic(Topic.Slow policy) {
    return Topic.of(feed.asFlux(), counting, policy);
  }

  private static Endpoint serve(Rig rig, Topic topic) {
    return rig.connect(builder -> builder.onTopic("feed", topic), Settings.DEFAULT);
  }

  /** Has the peer subscribe to the items' numbers, and returns once that has reached the topic. */
  private static void subscribe(Rig rig, String name, long demand) {
    rig.tell(
        side -> {
          Flux<Long> numbers = side.endpoint().stream("feed", new byte[0]).map(Payloads::numberOf);
          side.watch(name, numbers, demand);
        });
    int open = rig.ask(side -> side.endpoint().stats().openStreams());
    rig.settle();
    // A route that has not answered yet starts only a few calls at once.
    assertThat(open).isLessThanOrEqualTo(4);
  }

  private void emit(int count, int length) {
    for (int i = 0; i < count; i++) {
      feed.tryEmitNext(numbered(emitted++, length)).orThrow();
    }
  }

  private static List<?> completed(Rig rig, String name) {
    return rig.ask(side -> side.probe(name).awaitComplete());
  }

  @OnEachTransport
  void eachItemIsEncodedOnceAndReachesAllInOrder(Rig rig) {
    serve(rig, topic(Topic.Slow.WAIT));
    assertThat(feed.currentSubscriberCount()).isZero();
    List<String> names = List.of("a", "b", "c");
    names.forEach(name -> subscribe(rig, name, Long.MAX_VALUE));
    for (int round = 0; round < Scale.of(10, 2); round++) {
      for (int length : new int[] {8, 64, 64, 64, 5000, 32 * KIB, LONG, 300 * KIB}) {
        emit(1, length);
      }
    }
    feed.tryEmitComplete().orThrow();
    names.forEach(name -> assertThat(completed(rig, name)).isEqualTo(range(emitted)));
    assertThat(encoded).hasValue((int) emitted);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aHotSourceOnTheLoopLosesNothingOfItsBursts(Rig rig) {
    Sinks.Many<byte[]> hot = Sinks.many().multicast().directBestEffort();
    Endpoint endpoint = serve(rig, Topic.of(hot.asFlux(), ARRAYS, Topic.Slow.WAIT));
    subscribe(rig, "all", Long.MAX_VALUE);

    until("the source's subscriber", () -> hot.currentSubscriberCount() == 1);

    for (int burst = 0; burst < 25; burst++) {
      List<Sinks.EmitResult> results =
          onLoop(
              endpoint,
              () -> range(200).stream().map(n -> hot.tryEmitNext(numbered(emitted++, 8))).toList());
      assertThat(results).containsOnly(Sinks.EmitResult.OK);
      rig.settle();
    }
    hot.tryEmitComplete().orThrow();

    assertThat(completed(rig, "all")).isEqualTo(range(emitted));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aHotSourceFindsDemandAsSoonAsItIsSubscribed(Rig rig) {
    Flux<byte[]> snapshot =
        Flux.create(
            sink -> {
              range(100).forEach(n -> sink.next(numbered(n, 8)));
              sink.complete();
            },
            FluxSink.OverflowStrategy.ERROR);
    serve(rig, Topic.of(snapshot, ARRAYS, Topic.Slow.WAIT));

    subscribe(rig, "all", Long.MAX_VALUE);

    assertThat(completed(rig, "all")).isEqualTo(range(100));
  }

  @OnEachTransport
  void aLateSubscriberGetsTheHistoryAndThenTheLiveItems(Rig rig) {
    serve(rig, topic(Topic.Slow.WAIT).history(3));
    subscribe(rig, "early", Long.MAX_VALUE);
    emit(10, LONG);
    rig.tell(side -> side.probe("early").awaitValues(10));
    subscribe(rig, "late", Long.MAX_VALUE);
    emit(2, 8);
    feed.tryEmitComplete().orThrow();
    assertThat(completed(rig, "late")).isEqualTo(range(12).subList(7, 12));

    subscribe(rig, "after the end", Long.MAX_VALUE);
    assertThat(completed(rig, "after the end")).isEqualTo(range(12).subList(9, 12));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void whoeverJoinsARunningSourceMeetsNoGapOrRepeat(Rig rig) {
    Source source = new Source(Source.ENDLESS, 40 * KIB);
    serve(rig, Topic.of(source.flux(), ARRAYS, Topic.Slow.WAIT).history(5).buffer(MIB));
    rig.tell(
        side -> {
          Flux<Boolean> joins =
              Flux.range(0, 50)
                  .flatMap(
                      i ->
                          side.endpoint().stream("feed", new byte[0])
                              .take(20)
                              .map(Payloads::numberOf)
                              .collectList()
                              .map(
                                  numbers ->
                                      numbers.equals(
                                          LongStream.range(numbers.get(0), numbers.get(0) + 20)
                                              .boxed()
                                              .toList())),
                      4);
          assertThat(await(joins.collectList())).hasSize(50).containsOnly(true);
        });
    rig.local().node().close();
    until("the source to be cancelled", source::isCancelled);
  }

  @OnEachTransport
  void underWaitTheSlowestSetsThePaceUntilItLeaves(Rig rig) {
    serve(rig, topic(Topic.Slow.WAIT).buffer(10 * LONG));
    subscribe(rig, "slow", 1);
    subscribe(rig, "fast", Long.MAX_VALUE);
    emit(40, LONG);
    feed.tryEmitComplete().orThrow();
    rig.tell(side -> side.probe("fast").awaitValues(10));
    assertThat(rig.settled(encoded::get)).isBetween(10L, 12L);

    rig.tell(side -> side.probe("slow").cancel());
    assertThat(completed(rig, "fast")).isEqualTo(range(40));
  }

  /** Emits one item after the other, each when the fast subscriber has had the last. */
  private void outrunTheSlowOne(Rig rig, int count) {
    subscribe(rig, "slow", 0);
    subscribe(rig, "fast", Long.MAX_VALUE);
    for (int sent = 1; sent <= count; sent++) {
      int expected = sent;
      emit(1, LONG);
      rig.tell(side -> side.probe("fast").awaitValues(expected));
    }
    feed.tryEmitComplete().orThrow();
    assertThat(completed(rig, "fast")).isEqualTo(range(count));
  }

  @OnEachTransport
  void underFailTheSlowOneHearsHowFarBehindItWas(Rig rig) {
    serve(rig, topic(Topic.Slow.FAIL).buffer(5 * LONG));
    outrunTheSlowOne(rig, 8);
    rig.tell(
        side ->
            assertThat(assertReason(side.probe("slow").awaitError(), Reason.LIMIT_EXCEEDED))
                .contains("5 items of 256320 bytes", "behind"));
  }

  @OnEachTransport
  void underSkipTheSlowOneGoesOnWithTheNewestAndIsCounted(Rig rig) {
    Endpoint endpoint = serve(rig, topic(Topic.Slow.SKIP).buffer(5 * LONG));
    outrunTheSlowOne(rig, 10);
    rig.tell(side -> side.probe("slow").request(Long.MAX_VALUE));
    assertThat(completed(rig, "slow")).isEqualTo(List.of(8L, 9L));
    assertThat(endpoint.stats().skippedItems()).isEqualTo(8);
  }

  @OnEachTransport
  void anErrorOfTheSourceOrItsEncoderReachesAllAfterTheItems(Rig rig) {
    serve(rig, topic(Topic.Slow.WAIT));
    subscribe(rig, "a", Long.MAX_VALUE);
    subscribe(rig, "b", Long.MAX_VALUE);
    emit(3, LONG);
    feed.tryEmitError(PenstockException.application(7, "no more")).orThrow();
    for (String name : List.of("a", "b")) {
      rig.tell(
          side -> {
            assertReason(side.probe(name).awaitError(), Reason.APPLICATION);
            assertThat(side.probe(name).values()).isEqualTo(range(3));
          });
    }

    Source source = new Source(Source.ENDLESS, LONG);
    serve(
        rig,
        Topic.of(
            source.flux(),
            Encoder.fixed(LONG, (value, into) -> into.putLong(LONG, 0)),
            Topic.Slow.WAIT));
    rig.tell(
        side -> assertFails(side.endpoint().stream("feed", new byte[0]), Reason.REMOTE_FAILURE));
    until("the source to be cancelled", source::isCancelled);
  }

  @OnEachTransport
  void interceptorsAdmitDelayAndDropAsOnAnyRoute(Rig rig) {
    Interceptor gate =
        new Interceptor() {
          @Override
          public <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next) {
            return call.metadata().get("pass").isEmpty()
                ? Mono.error(PenstockException.application(403, "no"))
                : Flux.from(next.apply(call.metadata()))
                    .skip(1)
                    .delayElements(Duration.ofMillis(1));
          }
        };
    Topic topic = Topic.of(new Source(20, LONG).flux(), ARRAYS, Topic.Slow.WAIT).buffer(2 * LONG);
    rig.connect(
        builder -> builder.interceptIncoming(gate).onTopic("feed", topic), Settings.DEFAULT);
    rig.tell(
        side -> {
          assertFails(side.endpoint().stream("feed", new byte[0]), Reason.APPLICATION);
          assertThat(Resources.mappings())
              .noneMatch(line -> line.contains("penstock-slab") && line.contains(" r--s "));
          Flux<byte[]> items =
              side.endpoint().withMetadata(Metadata.of("pass", "yes")).stream("feed", new byte[0]);
          assertThat(await(items.map(Payloads::numberOf).collectList()))
              .isEqualTo(range(20).subList(1, 20));
        });
  }

  @OnEachTransport
  void aDrainEndsASubscriberWithAnErrorAtOnce(Rig rig) {
    Endpoint endpoint = serve(rig, topic(Topic.Slow.WAIT));
    subscribe(rig, "a", Long.MAX_VALUE);
    await(endpoint.node().closeGracefully());
    rig.tell(
        side ->
            assertThat(assertReason(side.probe("a").awaitError(), Reason.CLOSED))
                .contains("draining"));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aSubscriberWhoseEndpointHasDrainedHoldsUpNoOther(Rig rig) {
    Endpoint leaving = serve(rig, topic(Topic.Slow.WAIT).buffer(2 * LONG));
    subscribe(rig, "leaving", 1);
    rig.connectAgain();
    subscribe(rig, "staying", Long.MAX_VALUE);

    await(leaving.closeGracefully());
    emit(20, LONG);
    feed.tryEmitComplete().orThrow();

    assertThat(completed(rig, "staying")).isEqualTo(range(20));
  }

  @Test
  void settingsOutOfRangeAreRefused() {
    assertThrown(() -> topic(Topic.Slow.WAIT).buffer(0), Reason.INVALID_ARGUMENT);
    assertThrown(() -> topic(Topic.Slow.WAIT).history(-1), Reason.INVALID_ARGUMENT);
  }
}
