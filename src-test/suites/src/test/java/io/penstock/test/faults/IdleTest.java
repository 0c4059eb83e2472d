package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;

/** Sleeping and waking. */
class IdleTest {
  /** With no heartbeat to come to the rescue, a lost wake-up is a hang. */
  private static Settings withoutTimers(IdlePolicy policy) {
    return builder -> builder.idle(policy).livenessTimeout(Duration.ofHours(1));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void noMessageAfterARandomGapWaitsForATimer(Rig rig) {
    for (IdlePolicy policy : List.of(IdlePolicy.ADAPTIVE, IdlePolicy.NEVER_SPIN)) {
      Endpoint endpoint = rig.connect(withoutTimers(policy));
      rig.roundTrip();
      SplittableRandom random = new SplittableRandom(1);
      for (int number = 0; number < Scale.of(4000, 100); number++) {
        long end = System.nanoTime() + random.nextLong(1L << random.nextInt(10, 20));
        while (System.nanoTime() < end) {
          Thread.onSpinWait();
        }
        assertThat(numberOf(await(endpoint.request("echo", numbered(number, 8)))))
            .isEqualTo(number);
      }
    }
  }

  /** Besides saving power, this shows that no periodic tick hides a lost wake-up. */
  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS, Mode.VERBS})
  void anIdleOrBlockedProgressThreadSleepsUndisturbed(Rig rig) {
    Endpoint endpoint = rig.connect(withoutTimers(IdlePolicy.ADAPTIVE));
    Source source = new Source(Source.ENDLESS, 1000);
    Probe<Void> blocked = Probe.on(endpoint.send(1, source.flux()));
    rig.settled(source::emitted);
    long thread = onLoop(endpoint, () -> Thread.currentThread().getId());
    LongSupplier cpuNanos = () -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
    until(
        "half a second in which the thread does not run",
        () -> {
          long before = cpuNanos.getAsLong();
          Waits.letPass(Duration.ofMillis(500));
          return cpuNanos.getAsLong() - before < 200_000;
        });
    rig.roundTrip();
    blocked.cancel();
  }
}
