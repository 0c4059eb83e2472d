package io.penstock.test.calls;

import static io.penstock.test.calls.Nodes.failureOf;
import static io.penstock.test.calls.Nodes.text;
import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import io.penstock.call.Interceptor;
import io.penstock.call.Metadata;
import io.penstock.test.harness.Settings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class InterceptorTest {
  @AutoClose private final Nodes nodes = new Nodes();
  private final List<String> seen = new CopyOnWriteArrayList<>();

  /** An interceptor for any type of result, since a lambda cannot be generic. */
  @SuppressWarnings("unchecked")
  private static Interceptor of(
      BiFunction<Call, Function<Metadata, Publisher<Object>>, Publisher<Object>> body) {
    return new Interceptor() {
      @Override
      public <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next) {
        return (Publisher<T>)
            body.apply(call, metadata -> (Publisher<Object>) next.apply(metadata));
      }
    };
  }

  private Interceptor signing(String name) {
    return of(
        (call, next) ->
            Flux.from(
                    next.apply(
                        call.metadata()
                            .with("path", call.metadata().get("path").orElse("") + name)))
                .doOnComplete(() -> seen.add(name + " " + call.type())));
  }

  private static Mono<byte[]> path() {
    return Mono.deferContextual(
        context -> Mono.just(utf8(context.get(Call.class).metadata().get("path").orElseThrow())));
  }

  @Test
  void theyRunInTheirOrderAroundEveryKindOfCallAndNoMessage() {
    Endpoint endpoint =
        nodes.connect(
            builder -> builder.interceptOutgoing(signing("a")).interceptOutgoing(signing("b")),
            builder ->
                builder
                    .interceptIncoming(signing("c"))
                    .interceptIncoming(signing("d"))
                    .onRequest("r", (peer, message) -> path())
                    .onStream("r", (peer, message) -> path())
                    .onChannel("r", (peer, messages) -> path()));

    await(endpoint.send(1, utf8("no call")));
    assertThat(text(await(endpoint.request("r", utf8(""))))).isEqualTo("abcd");
    assertThat(seen).containsExactly("d REQUEST", "c REQUEST", "b REQUEST", "a REQUEST");
    assertThat(
            text(
                await(
                    endpoint.withMetadata(Metadata.of("path", "_")).stream("r", utf8(""))
                        .single())))
        .isEqualTo("_abcd");
    assertThat(text(await(endpoint.channel("r", Flux.never()).single()))).isEqualTo("abcd");
    assertThat(seen).hasSize(12).contains("d STREAM", "a CHANNEL");
  }

  @Test
  void oneThatRefusesKeepsTheHandlerFromRunningAndOneThatWaitsDoesNotMoveIt() {
    Endpoint endpoint =
        nodes.connect(
            Settings.DEFAULT,
            builder ->
                builder
                    .interceptIncoming(
                        of(
                            (call, next) ->
                                Mono.delay(Duration.ofMillis(1))
                                    .flatMapMany(
                                        late ->
                                            call.metadata().get("token").isPresent()
                                                ? next.apply(call.metadata())
                                                : Mono.error(
                                                    PenstockException.application(401, "who?")))))
                    .onRequest(
                        "r",
                        (peer, message) -> {
                          seen.add(Thread.currentThread().getName());
                          return Mono.just(message);
                        }));

    assertThat(failureOf(endpoint.request("r", utf8("x"))).code()).isEqualTo(401);
    assertThat(seen).isEmpty();
    assertThat(
            text(await(endpoint.withMetadata(Metadata.of("token", "t")).request("r", utf8("x")))))
        .isEqualTo("x");
    assertThat(seen).singleElement().asString().startsWith("penstock");
  }

  @Test
  void aCallRunsOnceHoweverOftenNextIsSubscribed() {
    Endpoint endpoint =
        nodes.connect(
            builder ->
                builder.interceptOutgoing(
                    of((call, next) -> Flux.from(next.apply(call.metadata())).repeat(1))),
            builder ->
                builder.onStream("r", (peer, message) -> Mono.fromRunnable(() -> seen.add("ran"))));

    assertThat(assertFails(endpoint.stream("r", utf8("")), Reason.ILLEGAL_STATE)).contains("twice");
    assertThat(seen).hasSize(1);
  }

  @Test
  void oneThatThrowsFailsItsCallAlone() {
    Endpoint endpoint =
        nodes.connect(
            Settings.DEFAULT,
            builder ->
                builder
                    .interceptIncoming(
                        of(
                            (call, next) -> {
                              seen.add(call.route());
                              return next.apply(
                                  call.metadata()
                                      .with("n", call.metadata().get("n").orElseThrow()));
                            }))
                    .onRequest("r", (peer, message) -> Mono.just(message)));

    assertFails(endpoint.request("r", utf8("")), Reason.REMOTE_FAILURE);
    assertFails(endpoint.request("made up", utf8("")), Reason.UNKNOWN_ROUTE);
    assertThat(await(endpoint.withMetadata(Metadata.of("n", "1")).request("r", utf8(""))))
        .isEmpty();
    assertThat(seen).containsExactly("r", "r");
  }

  @Test
  void anotherCallsErrorNeverSaysThatThisOneNeverStarted() {
    Function<Endpoint, Mono<byte[]>> refused = peer -> peer.request("unknown", utf8(""));
    Endpoint endpoint =
        nodes.connect(
            builder ->
                builder.interceptOutgoing(
                    of(
                        (call, next) ->
                            call.route().equals("intercepted")
                                ? Flux.from(next.apply(call.metadata()))
                                    .thenMany(refused.apply(call.endpoint()).cast(Object.class))
                                : next.apply(call.metadata()))),
            builder ->
                builder
                    .onHandlerError((call, error) -> (PenstockException) error)
                    .onRequest("intercepted", (peer, message) -> Mono.just(message))
                    .onRequest("nested", (peer, message) -> refused.apply(peer))
                    .onChannel("mirror", (peer, messages) -> messages));

    assertThat(failureOf(refused.apply(endpoint)).neverStarted()).isTrue();
    for (Publisher<?> call :
        List.of(
            endpoint.request("intercepted", utf8("")),
            endpoint.request("nested", utf8("")),
            endpoint.channel("mirror", refused.apply(endpoint)),
            endpoint.send(1, refused.apply(endpoint)))) {
      PenstockException error = failureOf(call);
      assertThat(error.reason()).isEqualTo(Reason.UNKNOWN_ROUTE);
      assertThat(error.neverStarted()).isFalse();
    }
  }

  @Test
  void anErrorThatASourceThrowsLosesTheMarkToo() {
    Endpoint endpoint =
        nodes.connect(
            Settings.DEFAULT, builder -> builder.onChannel("mirror", (peer, messages) -> messages));
    PenstockException marked = failureOf(endpoint.request("unknown", utf8("")));
    assertThat(marked.neverStarted()).isTrue();
    Publisher<byte[]> inSubscribe =
        subscriber -> {
          throw marked;
        };
    Publisher<byte[]> inRequest =
        subscriber ->
            subscriber.onSubscribe(
                new Subscription() {
                  @Override
                  public void request(long count) {
                    throw marked;
                  }

                  @Override
                  public void cancel() {}
                });

    for (Publisher<byte[]> source : List.of(inSubscribe, inRequest)) {
      assertThat(failureOf(endpoint.channel("mirror", source)))
          .returns(Reason.UNKNOWN_ROUTE, PenstockException::reason)
          .returns(false, PenstockException::neverStarted);
    }
  }

  @Test
  void anApplicationsCodeIsNotTakenForTheFlag() {
    Endpoint endpoint =
        nodes.connect(
            Settings.DEFAULT,
            builder ->
                builder.onRequest(
                    "r", (peer, message) -> Mono.error(PenstockException.application(1, "one"))));

    assertThat(failureOf(endpoint.request("r", utf8(""))).neverStarted()).isFalse();
  }
}
