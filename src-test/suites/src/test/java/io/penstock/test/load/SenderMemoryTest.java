package io.penstock.test.load;

import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Metadata;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import java.io.Serializable;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A client with a heap of 64 MiB goes on sending, though its server is paused. */
@Tag("slow")
@Tag("once")
class SenderMemoryTest {
  private static final int HEAP_MIB = 64;
  private static final int LENGTH = 16 * KIB;

  /** Together they are twice the heap. */
  private static final int MESSAGES = 2 * HEAP_MIB * MIB / LENGTH;

  /** More than the credit of a fresh endpoint, on which some messages leave. */
  private static final int CREDIT_ALLOWANCE = 2 * MIB;

  private interface Sending extends Serializable {
    Mono<?> start(Endpoint endpoint, byte[] message);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void sendsBeyondMaxPendingBytesAreRefused(Rig rig) {
    assertRefusedBeyondEachLimit(rig, "sends", (endpoint, message) -> endpoint.send(1, message));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void requestsBeyondMaxPendingBytesAreRefused(Rig rig) {
    assertRefusedBeyondEachLimit(
        rig, "requests", (endpoint, message) -> endpoint.request("echo", message));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void encodedValuesBeyondMaxPendingBytesAreRefused(Rig rig) {
    assertRefusedBeyondEachLimit(
        rig,
        "encoded values",
        (endpoint, message) -> endpoint.send(1, Mono.just(message), Payloads.ARRAYS));
  }

  private static void assertRefusedBeyondEachLimit(Rig rig, String kind, Sending sending) {
    Peer client = Loads.spawnSmallClient(rig, HEAP_MIB);
    rig.serve(Settings.DEFAULT);

    connect(rig, client, builder -> builder.maxPendingBytes(8 * MIB));
    assertRefusedBeyond(8 * MIB, rig, client, kind, sending);

    connect(rig, client, Settings.DEFAULT);
    assertRefusedBeyond(HEAP_MIB / 4 * MIB, rig, client, kind, sending);
  }

  private static void connect(Rig rig, Peer client, Settings settings) {
    Mode mode = rig.mode();
    String address = rig.address();
    client.tell(
        side -> {
          side.start(mode, settings);
          mode.verify(side.connect(address));
        });
  }

  private static void assertRefusedBeyond(
      long limit, Rig rig, Peer client, String kind, Sending sending) {
    try (Waits.Release paused = rig.peer().pause()) {
      long accepted = client.ask(side -> flood(side.endpoint(), sending, limit));
      Loads.report(
          rig,
          "%d KiB of %s accepted under a limit of %d MiB"
              .formatted(accepted / KIB, kind, limit / MIB));
      assertThat(accepted).as("bytes accepted").isBetween(limit / 2, limit + CREDIT_ALLOWANCE);
      client.tell(side -> floodFromTheLoop(side.endpoint(), sending));
      client.tell(side -> floodAHeldLoop(side.endpoint(), sending));
    }
  }

  /** The loop refuses these itself, and tells their subscribers only after the task. */
  private static void floodFromTheLoop(Endpoint endpoint, Sending sending) {
    AtomicLong refused = new AtomicLong();
    endpoint
        .scheduler()
        .schedule(() -> startAll(endpoint, sending, error -> refused.incrementAndGet()));
    until("the loop's refusals", () -> refused.get() > MESSAGES / 2);
  }

  /**
   * Those that are refused wait for the loop to tell their subscribers, and must not keep their
   * bytes.
   */
  private static void floodAHeldLoop(Endpoint endpoint, Sending sending) {
    Semaphore held = new Semaphore(0);
    AtomicLong refused = new AtomicLong();
    endpoint.scheduler().schedule(held::acquireUninterruptibly);
    try {
      startAll(endpoint, sending, error -> refused.incrementAndGet());
    } finally {
      held.release();
    }
    until("the refusals", () -> refused.get() > MESSAGES / 2);
    endpoint.close();
  }

  private static void startAll(Endpoint endpoint, Sending sending, Consumer<Throwable> onError) {
    for (int number = 0; number < MESSAGES; number++) {
      sending.start(endpoint, new byte[LENGTH]).subscribe(reply -> {}, onError);
    }
  }

  /** Starts every message without waiting, and returns the bytes of those that were not refused. */
  private static long flood(Endpoint endpoint, Sending sending, long limit) {
    AtomicLong accepted = new AtomicLong((long) MESSAGES * LENGTH);
    AtomicReference<Throwable> otherError = new AtomicReference<>();
    Consumer<Throwable> onError =
        error -> {
          if (error instanceof PenstockException refusal
              && refusal.reason() == Reason.LIMIT_EXCEEDED) {
            accepted.addAndGet(-LENGTH);
          } else {
            otherError.set(error);
          }
        };
    startAll(endpoint, sending, onError);
    until(
        "the refusals",
        () -> otherError.get() != null || accepted.get() <= limit + CREDIT_ALLOWANCE);
    assertThat(otherError.get()).as("an error other than LIMIT_EXCEEDED").isNull();
    return onLoop(endpoint, accepted::get);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void callsThatTimeOutBeforeTheyLeaveHoldNoMemory(Rig rig) {
    int calls = Scale.repeats(1600, 40_000);
    Peer client = Loads.spawnSmallClient(rig, HEAP_MIB);
    rig.serve(Settings.DEFAULT);
    connect(rig, client, Settings.DEFAULT);

    try (Waits.Release paused = rig.peer().pause()) {
      // The first calls fill the transport's buffers, and load the classes.
      long before = client.ask(side -> heapAfterTimeOuts(side.endpoint(), 800));
      long after = client.ask(side -> heapAfterTimeOuts(side.endpoint(), calls));
      Loads.report(
          rig,
          "%d calls that timed out took the heap from %d to %d KiB"
              .formatted(calls, before / KIB, after / KIB));
      assertThat(after - before).as("bytes that the heap grew by").isLessThan(2 * MIB);
    }
    client.tell(
        side ->
            assertThat(await(side.endpoint().request("echo", utf8("ping"))))
                .isEqualTo(utf8("ping")));
  }

  /** Keeps 200 calls open for 50 ms each, which makes 4,000 a second. */
  private static long heapAfterTimeOuts(Endpoint endpoint, int calls) {
    String token = "t".repeat(4000);
    Flux<byte[]> replies =
        Flux.range(0, calls)
            .flatMap(
                number ->
                    endpoint
                        .withMetadata(Metadata.of("token", token + number))
                        .request("echo", utf8("ping"))
                        .timeout(Duration.ofMillis(50), Mono.empty()),
                200);
    assertThat(await(replies.count())).as("replies of a paused server").isZero();
    // The progress thread has yet to see the last cancellations.
    onLoop(endpoint, () -> null);
    return Resources.liveHeap();
  }
}
