package io.penstock.internal.call;

import io.penstock.internal.loop.ProgressLoop;
import io.penstock.spi.EventLoop;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ends an endpoint's calls when their time is over. One timer stands for the earliest deadline and
 * stays when its call ends, so a call that ends in time costs one comparison.
 */
final class Expiry {
  /**
   * The pause after a search, for each open call, so that searching takes a small part of the time.
   */
  private static final long PAUSE_NANOS = 2_000;

  private final ProgressLoop loop;
  private final Supplier<List<OpenCall>> open;
  private EventLoop.@Nullable Handle timer;
  private long dueNanos;

  /** No search starts before this. */
  private long earliestNanos = System.nanoTime();

  Expiry(ProgressLoop loop, Supplier<List<OpenCall>> open) {
    this.loop = loop;
    this.open = open;
  }

  /** Notes the deadline of a call that the next search will find. */
  void watch(Deadline deadline) {
    long due = deadline.nanos() - earliestNanos < 0 ? earliestNanos : deadline.nanos();
    if (timer == null || due - dueNanos < 0) {
      stop();
      dueNanos = due;
      timer = loop.schedule(due - System.nanoTime(), this::search);
    }
  }

  private void search() {
    timer = null;
    List<OpenCall> calls = open.get();
    // The timer runs on the loop's clock, and shows that its time has come.
    long now = dueNanos + Math.max(0, System.nanoTime() - dueNanos);
    earliestNanos = now + PAUSE_NANOS * calls.size();
    for (OpenCall call : calls) {
      Deadline deadline = call.deadline();
      if (deadline != null && deadline.nanos() - now <= 0) {
        call.expire();
      } else if (deadline != null) {
        watch(deadline);
      }
    }
  }

  void stop() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }
}
