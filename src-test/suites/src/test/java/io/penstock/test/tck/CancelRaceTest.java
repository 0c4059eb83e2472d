package io.penstock.test.tck;

import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Races cancellation against completion, demand and close, on the raw subscriptions, which the TCK
 * never sees. {@link Probe} checks the signals, and the rig that nothing stays behind.
 */
class CancelRaceTest {
  private static final int ROUNDS = Scale.of(1500, 20);

  /** Spins for up to about one round trip, so that what follows lands at any point of it. */
  private static void jitter() {
    long end = System.nanoTime() + (1L << ThreadLocalRandom.current().nextInt(8, 18));
    while (System.nanoTime() < end) {
      Thread.onSpinWait();
    }
  }

  private static <T> Probe<T> cancelSoon(Publisher<T> publisher) {
    Probe<T> probe = Probe.on(publisher);
    jitter();
    probe.cancel();
    return probe;
  }

  @OnEachTransport
  void anAtomicRunsAtMostOnceWhenCancelRacesItsCompletion(Rig rig) {
    rig.connect();
    RemoteRegion remote = rig.attach(8);
    long total = 0;
    for (int round = 0; round < ROUNDS; round++) {
      Probe<Long> add = cancelSoon(remote.fetchAdd(0, 1));
      long now = await(remote.fetchAdd(0, 0));
      assertThat(now - total).isBetween((long) add.count(), 1L);
      total = now;
    }
  }

  @OnEachTransport
  void noMessageIsLostOrRepeatedWhenCancelRacesDelivery(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(4 * KIB));
    rig.tell(
        side ->
            side.watch(
                "send",
                side.endpoint()
                    .send(
                        1,
                        Flux.range(0, Integer.MAX_VALUE)
                            .map(i -> numbered(i, i % 5 == 0 ? 9000 : 200)))));
    // The progress thread delivers and discards, so this has them in their order.
    Queue<byte[]> taken = new ConcurrentLinkedQueue<>();
    Flux<byte[]> messages =
        endpoint.receive(1).doOnNext(taken::add).doOnDiscard(byte[].class, taken::add);
    List<Probe<byte[]>> subscribers = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      subscribers.add(cancelSoon(messages));
    }
    Probe<byte[]> last = Probe.on(messages, 10);
    last.awaitValues(10);
    subscribers.add(last);
    rig.tell(side -> side.probe("send").cancel());
    assertThat(subscribers).noneMatch(Probe::hasEnded);
    assertThat(await(inOrder(Flux.fromIterable(taken)).count())).isGreaterThanOrEqualTo(10);
  }

  @OnEachTransport
  void aLargeSendArrivesWholeOrNotAtAllWhenCancelRacesItsGrant(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(4 * KIB));
    rig.tell(side -> side.watch("numbers", side.endpoint().receive(1).map(Payloads::numberOf)));
    Map<Long, Probe<Void>> sends = new TreeMap<>();
    for (long number : range(ROUNDS / 3)) {
      byte[] message = numbered(number, 100_000);
      sends.put(
          number,
          cancelSoon(
              number % 2 == 0
                  ? endpoint.send(1, message)
                  : endpoint.send(1, rig.local().regionOf(message))));
    }
    await(endpoint.send(1, numbered(ROUNDS, 100_000)).then(endpoint.closeGracefully()));
    List<Long> arrived =
        rig.ask(
            side -> side.probe("numbers").awaitComplete().stream().map(Long.class::cast).toList());
    assertThat(arrived).isSorted().doesNotHaveDuplicates().endsWith((long) ROUNDS);
    sends.forEach(
        (number, send) -> assertThat(!send.hasEnded() || arrived.contains(number)).isTrue());
  }

  @OnEachTransport
  void streamsEndOnBothSidesWhenCancelRacesRequestAndCompletion(Rig rig) {
    Endpoint endpoint = rig.connect();
    List<Probe<Long>> probes = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      Flux<byte[]> flux =
          switch (round % 4) {
            case 0 -> endpoint.stream("numbers", Side.numbers(3, 8));
            case 1 -> endpoint.stream("numbers", Side.numbers(3, 9000));
            case 2 -> endpoint.request("echo", numbered(0, 9000)).flux();
            default ->
                endpoint.channel(
                    "mirror", new Source(3, 8).flux().subscribeOn(Schedulers.single()));
          };
      Probe<Long> probe = Probe.on(inOrder(flux), 1);
      Schedulers.parallel().schedule(() -> probe.request(5));
      jitter();
      probe.cancel();
      probes.add(probe);
    }
    rig.settle();
    assertThat(probes).filteredOn(Probe::hasEnded).allMatch(probe -> probe.awaitEnd().isEmpty());
    eventually(() -> assertThat(endpoint.node().stats().reservedBytes()).isZero());
    rig.tell(side -> eventually(() -> assertThat(side.node().stats().reservedBytes()).isZero()));
  }

  @OnEachTransport
  void eachSubscriptionEndsAtMostOnceWhenCancelRacesClose(Rig rig) {
    Node node = rig.connect().node();
    long key = rig.ask(side -> side.allocate(64 * KIB).key());
    for (int round = 0; round < ROUNDS / 10; round++) {
      Endpoint endpoint = await(node.connect(rig.address()));
      RemoteRegion remote = await(endpoint.attach(key));
      Region memory = rig.local().allocate(64 * KIB);
      List<Publisher<?>> work =
          List.of(
              remote.get(0, memory).repeat(),
              endpoint
                  .submit(Mono.just(Operation.put(remote, 0, memory)).repeat())
                  .ignoreElements(),
              endpoint.send(1, new Source(Source.ENDLESS, 100).flux()),
              endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 100)).ignoreElements());
      List<Probe<?>> cancelled = work.stream().<Probe<?>>map(Probe::on).toList();
      List<Probe<?>> left = work.stream().<Probe<?>>map(Probe::on).toList();
      jitter();
      Schedulers.single().schedule(endpoint::close);
      jitter();
      cancelled.forEach(Probe::cancel);
      left.forEach(probe -> assertReason(probe.awaitError(), Reason.CLOSED));
    }
  }

  @OnEachTransport
  void anEndpointIsDeliveredOrClosedWhenCancelRacesConnect(Rig rig) {
    Node node = rig.connect().node();
    List<Probe<Endpoint>> attempts = new ArrayList<>();
    for (int round = 0; round < ROUNDS / 10; round++) {
      Probe<Endpoint> attempt = Probe.on(node.connect(rig.address()));
      range(round % 60).forEach(i -> jitter());
      attempt.cancel();
      attempts.add(attempt);
    }
    rig.settle();
    eventually(
        () -> {
          attempts.forEach(attempt -> attempt.values().forEach(Endpoint::close));
          assertThat(node.stats().endpoints()).isEqualTo(1);
        });
  }

  @OnEachTransport
  void aLargeMessageStaysForTheNextSubscriberWhenCancelRacesReceiveInto(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(4 * KIB));
    rig.tell(
        side ->
            side.watch(
                "send",
                side.endpoint()
                    .send(1, Flux.range(0, Integer.MAX_VALUE).map(i -> numbered(i, 100_000)))));
    List<Long> numbers = new CopyOnWriteArrayList<>();
    for (int round = 0; round < ROUNDS / 5; round++) {
      Region target = rig.local().allocate(100_000);
      // A cancel that comes during the emission is too late to keep the message for the next.
      Consumer<Long> landed = length -> numbers.add(numberOf(target.toArray()));
      cancelSoon(endpoint.receiveInto(1, target).doOnNext(landed).doOnDiscard(Long.class, landed));
      numbers.add(await(endpoint.receive(1).next().map(Payloads::numberOf)));
    }
    rig.tell(side -> side.probe("send").cancel());
    assertThat(numbers).isSorted().last().isEqualTo(numbers.size() - 1L);
  }
}
