package io.penstock.samples.webflux;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waiting for a condition, with a deadline that a busy machine meets too. */
final class Wait {
  static final Duration DEADLINE = Duration.ofSeconds(90);

  private Wait() {}

  static ConditionFactory patiently() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(DEADLINE);
  }
}
