package io.penstock.test.tck;

import static io.penstock.test.harness.Payloads.ARRAYS;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;

import io.penstock.Endpoint;
import io.penstock.Operation;
import io.penstock.RemoteRegion;
import io.penstock.Status;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A publisher under the TCK.
 *
 * @param maxElements the most that it can emit
 * @param repeats whether it serves several subscribers at once
 * @param publisher makes one that emits so many elements and completes
 * @param failed makes one that fails at once; null if it cannot fail
 */
record Subject(
    String name,
    long maxElements,
    boolean repeats,
    BiFunction<Rig, Long, Publisher<?>> publisher,
    Function<Rig, Publisher<?>> failed) {

  private static final long ANY = Long.MAX_VALUE - 1;
  private static final int QUEUED = 200;

  /** The peer's settings: a window that one message fills, and the routes that subjects call. */
  static final Settings PEER =
      builder ->
          builder
              .window(4 * KIB)
              .onRequest("none", (from, message) -> Mono.empty())
              .onRequest(
                  "sendAndClose",
                  (from, message) -> {
                    from.send(1, new Source(numberOf(message), 8).flux())
                        .then(from.closeGracefully())
                        .onErrorComplete()
                        .subscribe();
                    return Mono.empty();
                  });

  static List<Subject> all() {
    return List.of(
        new Subject(
            "receive",
            ANY,
            false,
            (rig, n) -> sentTo(rig, n).receive(1),
            rig -> aborted(rig).receive(1)),
        new Subject(
            "stream",
            ANY,
            true,
            (rig, n) ->
                shared(rig).stream("numbers", Side.numbers(n, 8), ARRAYS, Payloads::readLong),
            rig -> shared(rig).stream("missing", new byte[0])),
        new Subject(
            "channel",
            ANY,
            true,
            (rig, n) ->
                shared(rig).channel("mirror", new Source(n, 8).flux(), ARRAYS, Payloads::readLong),
            rig -> shared(rig).channel("missing", Flux.never())),
        new Subject(
            "submit", ANY, false, Subject::submit, rig -> aborted(rig).submit(Flux.never())),
        new Subject(
            "completions", QUEUED, false, Subject::completions, rig -> aborted(rig).completions()),
        new Subject("purge", QUEUED, false, Subject::purge, null),
        new Subject(
            "request",
            1,
            true,
            (rig, n) -> shared(rig).request(n == 0 ? "none" : "echo", new byte[1]),
            rig -> shared(rig).request("missing", new byte[0])),
        new Subject(
            "receiveInto",
            1,
            false,
            (rig, n) -> sentTo(rig, n).receiveInto(1, rig.local().allocate(8)),
            rig -> aborted(rig).receiveInto(1, rig.local().allocate(8))),
        new Subject(
            "get",
            1,
            true,
            (rig, n) ->
                n == 0 ? remote(rig).get(0, rig.local().allocate(8)) : remote(rig).get(0, 8),
            rig -> remote(rig).get(-1, 8)));
  }

  private static Endpoint shared(Rig rig) {
    return rig.local().endpoints().get(0);
  }

  private static RemoteRegion remote(Rig rig) {
    return rig.local().kept(RemoteRegion.class);
  }

  private static Endpoint sentTo(Rig rig, long count) {
    Endpoint endpoint = rig.local().connect(rig.address());
    await(endpoint.request("sendAndClose", numbered(count, 8)));
    return endpoint;
  }

  private static Endpoint aborted(Rig rig) {
    Endpoint endpoint = rig.local().connect(rig.address());
    endpoint.close();
    return endpoint;
  }

  private static Publisher<?> submit(Rig rig, long count) {
    RemoteRegion remote = remote(rig);
    return shared(rig)
        .submit(new Source(count, 8).flux().map(word -> Operation.put(remote, 0, word)));
  }

  private static Publisher<?> completions(Rig rig, long count) {
    Endpoint endpoint = rig.local().connect(rig.address());
    RemoteRegion remote = await(endpoint.attach(rig.ask(side -> side.region().key())));
    Operation add = Operation.fetchAdd(remote, 0, 1);
    Mono<Status> post =
        endpoint.pending().whenReady(add).then(Mono.fromCallable(() -> endpoint.tryPost(add)));
    await(Flux.fromIterable(range(count)).concatMap(i -> post).then(endpoint.closeGracefully()));
    return endpoint.completions();
  }

  private static Publisher<?> purge(Rig rig, long count) {
    Endpoint endpoint = rig.local().connect(rig.address());
    await(endpoint.send(1, new byte[4 * KIB - 32]));
    Operation send = Operation.send(1, new byte[1]);
    onLoop(endpoint, () -> range(count).stream().map(i -> endpoint.pending().add(send)).toList());
    return endpoint.pending().purge();
  }
}
