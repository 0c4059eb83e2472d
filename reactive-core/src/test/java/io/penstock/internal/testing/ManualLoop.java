package io.penstock.internal.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.IdlePolicy;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.Poller;
import java.time.Duration;

/** A progress loop and a clock that move only when a test says so. */
public final class ManualLoop implements AutoCloseable {
  private final Poller poller = Poller.create();
  private long nanos;
  public final ProgressLoop loop = new ProgressLoop(poller, IdlePolicy.NEVER_SPIN, () -> nanos);

  /** Whether it goes on after a full heap, as a progress thread does, or throws the error. */
  public boolean recovers;

  /** Runs rounds until the loop would sleep. */
  public void runUntilIdle() {
    for (int round = 0; !runOnce(); round++) {
      assertThat(round).as("rounds until the loop would sleep").isLessThan(100_000);
    }
  }

  private boolean runOnce() {
    try {
      return loop.runOnce();
    } catch (OutOfMemoryError e) {
      if (!recovers) {
        throw e;
      }
      loop.recovery().onThrown(null, e);
      return false;
    }
  }

  /** Runs a task on the loop, and all that follows from it. */
  public void run(Runnable task) {
    loop.enqueue(task);
    runUntilIdle();
  }

  /** Moves the clock, as work on the loop would. */
  public void spend(Duration time) {
    nanos += time.toNanos();
  }

  public void pass(Duration time) {
    spend(time);
    runUntilIdle();
  }

  @Override
  public void close() {
    poller.close();
  }
}
