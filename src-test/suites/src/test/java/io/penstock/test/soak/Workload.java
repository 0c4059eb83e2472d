package io.penstock.test.soak;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Endless traffic of every kind on one endpoint, each byte of which is checked. */
final class Workload {
  static final int OFFERED_REGIONS = 2;

  private static final int SLOT = 512 * KIB;
  private static final Set<Workload> RUNNING = ConcurrentHashMap.newKeySet();
  private static final AtomicReference<Throwable> FAULT = new AtomicReference<>();
  private static final Map<String, AtomicLong> CHECKED = new ConcurrentHashMap<>();

  private final Endpoint endpoint;
  private final long slot;
  private final Map<String, AtomicLong> lanes = new ConcurrentHashMap<>();

  private Workload(Endpoint endpoint, int slot) {
    this.slot = (long) slot * SLOT;
    this.endpoint = endpoint;
  }

  /** Allocates the regions with the keys 0 and 1, which have a slot for each peer. */
  static void offerRegions(Side side, int peers) {
    side.allocate((long) SLOT * peers, RegionOption.key(0));
    side.allocate((long) SLOT * peers, RegionOption.key(1), RegionOption.shared());
  }

  static void start(Endpoint endpoint, int slot) {
    new Workload(endpoint, slot).run();
  }

  private void run() {
    RUNNING.add(this);
    Flux<byte[]> messages =
        Flux.range(0, Integer.MAX_VALUE).map(n -> numbered(n, messageLength(n)));
    Mono.whenDelayError(
            endpoint.send(1, messages).onErrorResume(Workload::ended),
            lane("messages", inOrder(endpoint.receive(1))),
            lane("channel", inOrder(endpoint.channel("mirror", messages))),
            lane(
                "cancelled streams",
                inOrder(endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 700)))
                    .takeUntil(n -> n == 20)
                    .last()
                    .repeat()),
            lane(
                "requests",
                inOrder(messages.concatMap(message -> endpoint.request("echo", message), 0))),
            lane("atomics", atomics()),
            lane("put and get", putAndGet(0)),
            lane("shared put and get", putAndGet(1)))
        .subscribe(null, error -> FAULT.compareAndSet(null, error), () -> RUNNING.remove(this));
  }

  /** Mostly short, and now and then longer than a window. */
  private static int length(int number) {
    SplittableRandom random = new SplittableRandom(number);
    return 8 + random.nextInt(number % 50 == 49 ? SLOT - 16 : 1 << random.nextInt(14));
  }

  /** A few are longer than all the credit that an endpoint can have for calls. */
  private static int messageLength(int number) {
    return number % 500 == 99 ? 3 * MIB + number % KIB : length(number);
  }

  private Flux<Long> putAndGet(long key) {
    return endpoint
        .attach(key)
        .flatMapMany(
            remote ->
                inOrder(Flux.range(0, Integer.MAX_VALUE).concatMap(n -> roundTrip(remote, n), 0)));
  }

  /** Emits the values found by atomics on a word of its own, which must rise by one each time. */
  private Flux<Long> atomics() {
    return endpoint
        .attach(0)
        .flatMapMany(remote -> remote.fetchAdd(slot + SLOT - 8, 1).repeat())
        .scan(
            (previous, found) -> {
              assertThat(found).isEqualTo(previous + 1);
              return found;
            });
  }

  private Mono<byte[]> roundTrip(RemoteRegion remote, int number) {
    byte[] data = numbered(number, length(number));
    Mono<Void> put =
        number % 2 == 0
            ? remote.put(slot, data)
            : Mono.using(
                () -> endpoint.node().allocate(data.length),
                source -> {
                  source.put(0, data);
                  return remote.put(slot, source);
                },
                Region::close);
    return put.then(remote.get(slot, data.length));
  }

  private Mono<Void> lane(String name, Flux<Long> checked) {
    AtomicLong count = lanes.computeIfAbsent(name, unused -> new AtomicLong());
    AtomicLong total = CHECKED.computeIfAbsent(name, unused -> new AtomicLong());
    return checked
        .doOnNext(
            number -> {
              count.incrementAndGet();
              total.incrementAndGet();
            })
        .then(Mono.<Void>error(() -> new AssertionError(name + " completed")))
        .onErrorResume(Workload::ended);
  }

  /** The end of the endpoint is the only error that may come. */
  private static Mono<Void> ended(Throwable error) {
    if (!(error instanceof PenstockException known
        && (known.reason() == Reason.PEER_LOST || known.reason() == Reason.CLOSED))) {
      FAULT.compareAndSet(null, error);
    }
    return Mono.empty();
  }

  static void assertNoFault() {
    if (FAULT.get() != null) {
      throw new AssertionError("a workload failed", FAULT.get());
    }
  }

  static void assertEveryLaneMoves(int endpoints) {
    until(
        endpoints + " running workloads", () -> FAULT.get() != null || RUNNING.size() == endpoints);
    for (Workload workload : RUNNING) {
      workload.lanes.forEach(
          (name, count) -> {
            long before = count.get();
            until(
                name + " to move",
                () -> FAULT.get() != null || count.get() > before || !RUNNING.contains(workload));
          });
    }
    assertNoFault();
  }

  static String summary() {
    return new TreeMap<>(CHECKED).toString();
  }
}
