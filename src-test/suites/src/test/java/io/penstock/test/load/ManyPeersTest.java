package io.penstock.test.load;

import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A server with a small heap and the default settings, under hundreds or thousands of peers. */
@Tag("slow")
@Tag("once")
class ManyPeersTest {
  private static final int REQUESTS = Scale.repeats(600, 4000);
  private static final List<Integer> CROWDS =
      Scale.LONG ? List.of(400, 1000, 4000) : List.of(100, 600);
  private static final Duration PING_DEADLINE = Duration.ofSeconds(3);

  /** Together they are longer than an id's first window. */
  private static final int MESSAGES_OF_EACH_PEER = 400;

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void largeRequestsTakeAboutAsLongFromManyPeersAsFromFew(Rig rig) {
    Loads.useSmallServer(rig, 128);
    Endpoint bystander =
        rig.connect(
            Settings.DEFAULT,
            builder ->
                builder.onRequest(
                    "work",
                    (from, request) ->
                        Mono.delay(Duration.ofMillis(10))
                            .map(late -> numbered(request.length, 8))));
    // The crowd has a node of its own, so that the bystander's pings wait for the server alone.
    rig.start(Settings.DEFAULT);
    List<Endpoint> crowd = new ArrayList<>(Loads.connect(rig, CROWDS.get(0)));
    Duration fromFew = makeRequests(rig, crowd, bystander, Scale.TIMEOUT);

    for (int peers : CROWDS.subList(1, CROWDS.size())) {
      crowd.addAll(Loads.connect(rig, peers - crowd.size()));
      // New peers pay for their first pages, and other tests share the cores.
      makeRequests(rig, crowd, bystander, fromFew.multipliedBy(3).plusSeconds(2));
    }
  }

  /** Makes all requests at once, pings meanwhile, and returns how long the requests took. */
  private static Duration makeRequests(
      Rig rig, List<Endpoint> crowd, Endpoint bystander, Duration deadline) {
    byte[] request = new byte[512 * KIB];
    long start = System.nanoTime();
    Probe<Long> lengths =
        Probe.on(
            Flux.range(0, REQUESTS)
                .flatMap(call -> crowd.get(call % crowd.size()).request("work", request), REQUESTS)
                .map(Payloads::numberOf)
                .take(deadline));
    Duration worstPing =
        Loads.worstTimeOf(
            "a bystander's ping",
            bystander.request("echo", utf8("ping")),
            PING_DEADLINE,
            lengths::hasEnded);
    Duration total = Duration.ofNanos(System.nanoTime() - start);

    Loads.report(
        rig,
        "%d of %d requests of 512 KiB from %d peers in %d ms, worst ping %d ms"
            .formatted(
                lengths.count(), REQUESTS, crowd.size(), total.toMillis(), worstPing.toMillis()));
    assertThat(lengths.awaitComplete().size())
        .as("requests from %d peers answered within %d ms", crowd.size(), deadline.toMillis())
        .isEqualTo(REQUESTS);
    assertThat(lengths.values()).containsOnly((long) request.length);
    return total;
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void peersOfSlowConsumersAreAllSlowedAndNoneIsClosed(Rig rig) {
    int peers = Scale.repeats(300, 600);
    int heapMib = Scale.repeats(64, 128);
    Loads.useSmallServer(rig, heapMib);
    rig.serve(Settings.DEFAULT);
    rig.start(Settings.DEFAULT);
    List<Endpoint> crowd = Loads.connect(rig, peers);
    rig.tell(
        side -> {
          until("all peers", () -> side.endpoints().size() == peers);
          side.keep(Consumers.class, new Consumers(side.endpoints()));
        });

    byte[] message = new byte[KIB];
    AtomicLong made = new AtomicLong();
    Flux<byte[]> messages =
        Flux.range(0, MESSAGES_OF_EACH_PEER)
            .map(number -> message)
            .doOnNext(each -> made.incrementAndGet());
    Probe<Void> sends =
        Probe.on(Flux.fromIterable(crowd).flatMap(peer -> peer.send(1, messages), peers));
    rig.tell(side -> side.kept(Consumers.class).awaitEachHasTaken(5));
    long madeWhileSlow = rig.settled(made::get);

    Loads.report(
        rig,
        "%d peers of slow consumers made %d KiB, and a heap of %d MiB held %d KiB"
            .formatted(
                peers,
                madeWhileSlow,
                heapMib,
                rig.<Long>ask(side -> side.node().stats().heldBytes()) / KIB));
    assertThat(madeWhileSlow * KIB)
        .as("bytes made while the consumers were slow")
        .isLessThan((long) heapMib * MIB);

    rig.tell(
        side -> {
          side.kept(Consumers.class).hurry();
          side.kept(Consumers.class).awaitEachHasTaken(MESSAGES_OF_EACH_PEER);
        });
    sends.awaitComplete();
    assertThat(rig.<Integer>ask(side -> side.node().stats().endpoints())).isEqualTo(peers);
  }

  /** One for each endpoint, which takes ten messages a second until it is told to hurry. */
  private static final class Consumers {
    private final List<AtomicInteger> taken = new ArrayList<>();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private volatile boolean slow = true;

    Consumers(List<Endpoint> endpoints) {
      for (Endpoint endpoint : endpoints) {
        AtomicInteger count = new AtomicInteger();
        taken.add(count);
        endpoint
            .receive(1)
            .concatMap(message -> slow ? Mono.delay(Duration.ofMillis(100)) : Mono.just(0L), 0)
            .subscribe(done -> count.incrementAndGet(), failure::set);
      }
    }

    void hurry() {
      slow = false;
    }

    void awaitEachHasTaken(int messages) {
      until(
          messages + " messages from each peer",
          () -> failure.get() != null || taken.stream().allMatch(count -> count.get() >= messages));
      assertThat(failure.get()).as("a consumer's error").isNull();
    }
  }
}
