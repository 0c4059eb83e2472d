package io.penstock.test.verbs.device;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.Operation;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What a stream of 64 B operations costs the sending progress thread. These are counts, not times.
 */
class CostCases {
  private static final int COUNT = Scale.of(1_000_000, 20_000);
  private static final byte[] PAYLOAD = new byte[64];

  /** Any object has 16 bytes, so this allows far fewer than one for each operation. */
  private static final double MAX_BYTES_EACH = 4;

  private record Totals(long calls, long allocated) {
    static Totals of(Endpoint endpoint) {
      ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      return onLoop(
          endpoint,
          () ->
              new Totals(endpoint.stats().nativeCalls(), threads.getCurrentThreadAllocatedBytes()));
    }
  }

  /** A spinning thread's polls of an empty queue would count as calls. */
  private static Endpoint connect(Rig rig) {
    return rig.connect(builder -> builder.idle(IdlePolicy.NEVER_SPIN));
  }

  private static <T> Flux<T> repeat(T value) {
    return Flux.fromIterable(Collections.nCopies(COUNT, value));
  }

  private static void assertCheap(String what, Endpoint endpoint, Mono<?> stream) {
    await(stream);
    Totals before = Totals.of(endpoint);
    await(stream);
    Totals after = Totals.of(endpoint);

    double calls = (after.calls() - before.calls()) / (double) COUNT;
    double bytes = (after.allocated() - before.allocated()) / (double) COUNT;
    System.out.printf("%d %s: %.3f native calls and %.2f bytes each%n", COUNT, what, calls, bytes);
    assertThat(calls).as("native calls each").isPositive().isLessThanOrEqualTo(0.25);
    assertThat(bytes).as("allocated bytes each").isLessThan(MAX_BYTES_EACH);
  }

  @OnEachTransport(Mode.VERBS)
  void puts(Rig rig) {
    Endpoint endpoint = connect(rig);
    Operation put = Operation.put(rig.attach(PAYLOAD.length), 0, PAYLOAD);

    assertCheap(
        "puts",
        endpoint,
        endpoint
            .submit(repeat(put))
            .filter(Completion::isSuccess)
            .count()
            .doOnNext(succeeded -> assertThat(succeeded).isEqualTo(COUNT)));
  }

  @OnEachTransport(Mode.VERBS)
  void messages(Rig rig) {
    Endpoint endpoint = connect(rig);
    rig.tell(
        side ->
            side.watch("all", side.endpoint().receive(1, bytes -> true).take(2L * COUNT).count()));

    assertCheap("messages", endpoint, endpoint.send(1, repeat(PAYLOAD)).then(endpoint.flush()));
    Object received = rig.ask(side -> side.probe("all").awaitComplete().get(0));
    assertThat(received).isEqualTo(2L * COUNT);
  }
}
