package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Failures.assertThrown;
import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Status;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import reactor.core.publisher.Mono;

/** What each answer of {@link Endpoint#tryPost} promises. */
class TryPostTest {
  @OnEachTransport
  void oneCompletionFollowsInProgressAndNoneFollowsAnyOtherStatus(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8 * KIB);
    Region memory = rig.local().allocate(4 * KIB);
    List<Operation> kinds =
        List.of(
            Operation.put(remote, 8, new byte[8]),
            Operation.put(remote, 8, memory),
            Operation.put(remote, 8, 1L, LONGS),
            Operation.get(remote, 8, memory),
            Operation.send(1, new byte[8]),
            Operation.send(1, memory),
            Operation.send(1, 1L, LONGS),
            Operation.fetchAdd(remote, 0, 1),
            Operation.compareAndSwap(remote, 0, -1, 0),
            Operation.fence());
    Probe<Completion> completions = Probe.on(endpoint.completions());
    List<Long> inProgress = new ArrayList<>();
    for (int tag = 0; tag < kinds.size(); tag++) {
      Operation operation = kinds.get(tag).withTag(tag);
      Status status =
          await(
              endpoint
                  .pending()
                  .whenReady(operation)
                  .then(
                      Mono.fromCallable(
                          () -> {
                            int before = completions.count();
                            Status answer = endpoint.tryPost(operation);
                            assertThat(completions.count())
                                .as("never from within")
                                .isEqualTo(before);
                            return answer;
                          })));
      assertThat(status).isIn(Status.OK, Status.IN_PROGRESS);
      if (status == Status.IN_PROGRESS) {
        inProgress.add((long) tag);
      }
    }
    assertThat(inProgress).as("atomics are never OK").contains(7L, 8L);
    completions.awaitValues(inProgress.size());
    await(endpoint.flush());
    rig.settle();
    assertThat(completions.values()).allMatch(Completion::isSuccess);
    assertThat(completions.values().stream().map(done -> done.operation().tag()))
        .containsExactlyInAnyOrderElementsOf(inProgress);
  }

  @OnEachTransport
  void onlyAPutThatIsAPlainCopyAnswersOk(Rig rig) {
    Endpoint endpoint = rig.connect();
    Operation plain = Operation.put(rig.attach(8), 0, new byte[1]);
    RemoteRegion shared = rig.attach(side -> side.allocate(8, RegionOption.shared()));
    Probe<Completion> completions = Probe.on(endpoint.completions());

    assertThat(onLoop(endpoint, () -> endpoint.tryPost(plain))).isEqualTo(Status.IN_PROGRESS);
    completions.awaitValues(1);
    assertThat(onLoop(endpoint, () -> endpoint.tryPost(Operation.put(shared, 0, new byte[1]))))
        .isEqualTo(endpoint.transport().equals("cma") ? Status.OK : Status.IN_PROGRESS);
    await(endpoint.flush());
  }

  @OnEachTransport(Mode.CMA)
  void aRelayedAtomicAndAPutWaitForEachOther(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(16);
    Operation put = Operation.put(remote, 8, new byte[1]);
    Operation add = Operation.fetchAdd(remote, 0, 1);

    for (List<Operation> pair : List.of(List.of(put, add), List.of(add, put))) {
      assertThat(onLoop(endpoint, () -> pair.stream().map(endpoint::tryPost).toList()))
          .containsExactly(Status.IN_PROGRESS, Status.NO_RESOURCE);
      await(endpoint.completions().next());
    }
  }

  @OnEachTransport
  void aFullSendQueueRefusesAndStartsNothing(Rig rig) {
    Endpoint endpoint = rig.connect(Lanes.SHALLOW);
    int attempts = Lanes.slots(rig) + 60;
    RemoteRegion remote = rig.attach(8L * attempts);
    Region ones = rig.local().allocate(8);
    ones.putLong(0, 1);
    Probe<Completion> completions = Probe.on(endpoint.completions());
    List<Status> answers =
        onLoop(
            endpoint,
            () ->
                range(attempts).stream()
                    .map(i -> endpoint.tryPost(Operation.put(remote, 8 * i, ones)))
                    .toList());
    assertThat(answers).contains(Status.NO_RESOURCE).startsWith(Status.IN_PROGRESS);
    assertThat(rig.stats().noResourceCount())
        .isEqualTo(Collections.frequency(answers, Status.NO_RESOURCE));
    completions.awaitValues(Collections.frequency(answers, Status.IN_PROGRESS));
    List<Long> words =
        rig.ask(side -> range(attempts).stream().map(i -> side.region().getLong(8 * i)).toList());
    assertThat(words)
        .isEqualTo(answers.stream().map(answer -> answer == Status.NO_RESOURCE ? 0L : 1L).toList());
  }

  @OnEachTransport
  void anInvalidOperationOrTheWrongThreadThrows(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    Operation valid = Operation.put(remote, 0, new byte[8]);
    Operation beyond = Operation.put(remote, 1, new byte[8]);
    assertThat(assertThrown(() -> endpoint.tryPost(valid), Reason.ILLEGAL_STATE))
        .contains("scheduler()");
    assertThrown(() -> endpoint.pending().add(valid), Reason.ILLEGAL_STATE);
    assertThrown(() -> onLoop(endpoint, () -> endpoint.tryPost(beyond)), Reason.OUT_OF_BOUNDS);
    assertThrown(
        () -> onLoop(endpoint, () -> endpoint.pending().add(beyond)), Reason.OUT_OF_BOUNDS);
    assertThat(rig.stats().operations(Kind.PUT)).isZero();
    rig.roundTrip();
  }

  @OnEachTransport
  void anOperationRefusesAnotherEndpointsRegion(Rig rig) {
    rig.connect();
    RemoteRegion remote = rig.attach(8);
    Endpoint other = rig.local().connect(rig.address());
    Completion completion =
        await(other.submit(Mono.just(Operation.put(remote, 0, 1L, LONGS))).single());
    assertReason(completion.error(), Reason.INVALID_ARGUMENT);
    assertThat(await(remote.get(0, 8, Payloads::readLong))).isZero();
  }
}
