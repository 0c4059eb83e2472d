package io.penstock.test.soak;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Bytes;
import io.penstock.Endpoint;
import io.penstock.Loan;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.call.Caller;
import io.penstock.call.Topic;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Endless traffic of every kind on one endpoint, each byte of which is checked. */
final class Workload {
  static final int OFFERED_REGIONS = 2;
  static final byte[] SECRET = Payloads.pattern(1, 32);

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

  /** Adds the routes that the other side calls. */
  static Node.Builder serve(Node.Builder builder, boolean withSecret) {
    return (withSecret ? builder.secret(SECRET) : builder)
        .onBlockingRequest("blocking echo", 4, (peer, request) -> request)
        .onTopic("feed", topic(Duration.ofMillis(5), Workload::length, Topic.Slow.SKIP))
        // Its items are alike, so that it moves for all whenever its slowest reader does.
        .onTopic(
            "ledger",
            topic(Duration.ofMillis(20), number -> 40 * KIB + number % KIB, Topic.Slow.WAIT))
        .onTopic("news", topic(Crowd.NEWS_INTERVAL, number -> 100, Topic.Slow.FAIL));
  }

  /** It is silent while nobody is connected, so that a hub at rest can be measured. */
  private static Topic topic(Duration interval, IntUnaryOperator length, Topic.Slow policy) {
    Flux<byte[]> items =
        Flux.interval(interval)
            .filter(tick -> !RUNNING.isEmpty())
            .onBackpressureDrop()
            .index((n, tick) -> numbered(n, length.applyAsInt(n.intValue())));
    return Topic.of(items, Payloads.ARRAYS, policy).buffer(2 * MIB);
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
    Flux<byte[]> messages =
        Flux.range(0, Integer.MAX_VALUE).map(n -> numbered(n, messageLength(n)));
    Mono<Void> all =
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
            endpoint.send(2, messages, Payloads.ARRAYS).onErrorResume(Workload::ended),
            lane("loans", inOrder(readElsewhere(endpoint.receive(2, Bytes::retain)))),
            lane("topic that skips", rising(follow("feed"))),
            lane("topic that waits", consecutive(follow("ledger"))),
            lane("blocked calls", inOrder(blockedCalls("echo"))),
            lane("blocking handler", inOrder(blockedCalls("blocking echo"))),
            lane("atomics", atomics()),
            lane("put and get", putAndGet(0)),
            lane("shared put and get", putAndGet(1)));
    // Only now does it have all its lanes.
    RUNNING.add(this);
    all.subscribe(null, error -> FAULT.compareAndSet(null, error), () -> RUNNING.remove(this));
  }

  private Flux<Long> follow(String topic) {
    return readElsewhere(endpoint.stream(topic, 0L, Payloads.LONGS, Bytes::retain))
        .map(Payloads::numberOf);
  }

  /** Reads and closes each loan on another thread. */
  private static Flux<byte[]> readElsewhere(Flux<Loan> loans) {
    return loans
        .publishOn(Schedulers.single(), 2)
        .map(
            loan -> {
              try (loan) {
                return loan.toArray();
              }
            })
        .doOnDiscard(Loan.class, Loan::close);
  }

  /** Makes one call after the other, with a deadline, from a thread that blocks for each. */
  private Flux<byte[]> blockedCalls(String route) {
    Caller within = endpoint.withTimeout(Scale.TIMEOUT);
    return Flux.range(0, Integer.MAX_VALUE)
        .map(n -> within.request(route, numbered(n, length(n))).block())
        .subscribeOn(Schedulers.fromExecutor(task -> new Thread(task, "blocked-caller").start()));
  }

  private static Flux<Long> rising(Flux<Long> numbers) {
    return inSteps(numbers, Long.MAX_VALUE);
  }

  /** Fails unless each number is one more than the one before. */
  static Flux<Long> consecutive(Flux<Long> numbers) {
    return inSteps(numbers, 1);
  }

  private static Flux<Long> inSteps(Flux<Long> numbers, long longest) {
    return numbers.scan(
        (previous, next) -> {
          assertThat(next - previous).as("the step from %d", previous).isBetween(1L, longest);
          return next;
        });
  }

  /** Mostly short, and now and then longer than a window. */
  static int length(int number) {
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
    return consecutive(
        endpoint.attach(0).flatMapMany(remote -> remote.fetchAdd(slot + SLOT - 8, 1).repeat()));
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
    // Noted first, so that all lanes have the same time.
    Map<AtomicLong, Long> before = new HashMap<>();
    List<Workload> running = List.copyOf(RUNNING);
    running.forEach(each -> each.lanes.values().forEach(count -> before.put(count, count.get())));
    for (Workload workload : running) {
      workload.lanes.forEach(
          (name, count) ->
              until(
                  name + " to move on " + workload.endpoint,
                  () ->
                      FAULT.get() != null
                          || count.get() > before.get(count)
                          || !RUNNING.contains(workload)));
    }
    assertNoFault();
  }

  static String summary() {
    return new TreeMap<>(CHECKED).toString();
  }
}
