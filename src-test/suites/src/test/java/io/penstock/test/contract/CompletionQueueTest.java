package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.Status;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Source;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@link Endpoint#submit} and {@link Endpoint#completions}. */
class CompletionQueueTest {
  @OnEachTransport
  void submitGivesOneCompletionForEachOperationInOrder(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.sendQueueDepth(4));
    RemoteRegion remote = rig.attach(8 * KIB);
    Region memory = rig.local().allocate(4 * KIB);
    rig.tell(side -> side.watch("messages", side.endpoint().receive(1).ignoreElements()));
    List<Operation> kinds =
        List.of(
            Operation.put(remote, 8, memory),
            Operation.send(1, new byte[100]),
            Operation.fetchAdd(remote, 0, 1),
            Operation.put(remote, 8 * KIB, new byte[1]),
            Operation.get(remote, 8, memory));
    int count = Scale.of(10_000, 100);
    List<Completion> completions =
        await(
            endpoint
                .submit(Flux.range(0, count).map(i -> kinds.get(i % 5).withTag(i)))
                .collectList());

    assertThat(completions.stream().map(done -> done.operation().tag())).isEqualTo(range(count));
    for (int i = 0; i < count; i++) {
      Completion completion = completions.get(i);
      assertThat(completion.isSuccess()).isEqualTo(i % 5 != 3);
      assertThat(completion.value()).isEqualTo(i % 5 == 2 ? i / 5 : 0);
      if (!completion.isSuccess()) {
        assertReason(completion.error(), Reason.OUT_OF_BOUNDS);
      }
    }
    assertThat(rig.stats().noResourceCount()).isPositive();
  }

  @OnEachTransport
  void submitRequestsNoMoreOperationsThanCompletionsWereRequested(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    Source source = new Source(Source.ENDLESS, 8);
    Probe<Completion> completions =
        Probe.on(endpoint.submit(source.flux().map(word -> Operation.put(remote, 0, word))), 0);
    rig.settle();
    assertThat(source.requested()).isZero();
    completions.request(7);
    completions.awaitValues(7);
    rig.settle();
    assertThat(source.requested()).isEqualTo(7);
    completions.cancel();
    until("the source is cancelled", source::isCancelled);
  }

  @OnEachTransport
  void aSubmitWhoseFirstOperationWaitsIsBoundedAndHoldsUpNoOther(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.completionQueueDepth(16), Lanes.NARROW);
    RemoteRegion remote = rig.attach(8);
    Lanes.fill(endpoint, 1);
    Operation add = Operation.fetchAdd(remote, 0, 1);
    Probe<Completion> stalled =
        Probe.on(endpoint.submit(Mono.just(add).repeat(99).startWith(Lanes.message(1, 4))));
    assertThat(rig.settled(() -> await(remote.fetchAdd(0, 0)))).isLessThan(16);
    assertThat(stalled.values()).isEmpty();

    Operation read = Operation.fetchAdd(remote, 0, 0);
    assertThat(await(endpoint.submit(Mono.just(read).repeat(39)).count())).isEqualTo(40);
    assertThat(Lanes.takeAtPeer(rig, 1, 5)).isEqualTo(range(5));
    assertThat(stalled.awaitComplete()).hasSize(101);
  }

  @OnEachTransport
  void unreadCompletionsFreeTheTransportAndStopOnlyTryPost(Rig rig) {
    int depth = Scale.of(1024, 16);
    Endpoint endpoint =
        rig.connect(
            builder -> {
              builder.sendQueueDepth(4);
              if (Scale.SLOW) {
                builder.completionQueueDepth(depth);
              }
            });
    RemoteRegion remote = rig.attach(8);
    Operation add = Operation.fetchAdd(remote, 0, 1);
    Mono<Status> post =
        endpoint.pending().whenReady(add).then(Mono.fromCallable(() -> endpoint.tryPost(add)));
    assertThat(await(post.repeat(depth - 1).all(Status.IN_PROGRESS::equals))).isTrue();
    await(endpoint.flush());
    assertThat(onLoop(endpoint, () -> endpoint.tryPost(add))).isEqualTo(Status.NO_RESOURCE);

    assertThat(await(remote.fetchAdd(0, 0))).isEqualTo(depth);
    assertThat(await(endpoint.submit(Mono.just(add)).single()).value()).isEqualTo(depth);

    assertThat(await(endpoint.completions().take(depth).map(Completion::value).collectList()))
        .isEqualTo(range(depth));
    assertThat(onLoop(endpoint, () -> endpoint.tryPost(add))).isEqualTo(Status.IN_PROGRESS);
  }

  @OnEachTransport
  void aFailingSourceEndsSubmitAfterWhatItHadGiven(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    RuntimeException broken = new IllegalStateException("broken source");
    Operation add = Operation.fetchAdd(remote, 0, 1);
    Probe<Completion> completions =
        Probe.on(endpoint.submit(Flux.just(add, add).concatWith(Mono.error(broken))));
    assertThat(completions.awaitError()).isSameAs(broken);
    assertThat(completions.values().stream().map(Completion::value)).containsExactly(0L, 1L);
  }

  @OnEachTransport
  void completionsTakeOneSubscriberAtATime(Rig rig) {
    Endpoint endpoint = rig.connect();
    Probe<Completion> first = Probe.on(endpoint.completions());
    assertFails(endpoint.completions(), Reason.ALREADY_SUBSCRIBED);
    assertThat(first.hasEnded()).isFalse();
  }
}
