package io.penstock.samples.cli;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Schedulers;

/** Counts a transfer's bytes, and on a terminal draws them as a bar. */
final class Progress implements AutoCloseable {
  private static final int BAR_WIDTH = 24;

  private final long expected;
  private final long start = System.nanoTime();
  private final AtomicLong done = new AtomicLong();
  private final Disposable timer;
  private boolean closed;

  /** Starts the clock. A negative size is an unknown one. */
  Progress(long expected) {
    this.expected = expected;
    timer =
        Terminal.canRedraw()
            ? Schedulers.single().schedulePeriodically(this::draw, 100, 100, TimeUnit.MILLISECONDS)
            : Disposables.disposed();
  }

  void add(long bytes) {
    done.addAndGet(bytes);
  }

  long bytes() {
    return done.get();
  }

  /** Removes the bar, and returns "3 GiB in 2.10 s (1.5 GB/s)". */
  String finish() {
    close();
    double seconds = Units.secondsSince(start);
    return String.format(
        Locale.ROOT,
        "%s in %.2f s (%s)",
        Units.size(bytes()),
        seconds,
        Units.bandwidth(bytes() / seconds));
  }

  static String line(long done, long expected, double seconds) {
    String rate = Units.bandwidth(done / seconds);
    if (expected <= 0 || done > expected) {
      return Units.size(done) + "  " + rate;
    }
    double share = (double) done / expected;
    int filled = (int) (share * BAR_WIDTH);
    long left = done == 0 ? 0 : (long) Math.ceil(seconds / share - seconds);
    return String.format(
        Locale.ROOT,
        "%3d%% [%s%s] %9s of %s %10s%s",
        (int) (share * 100),
        "#".repeat(filled),
        "-".repeat(BAR_WIDTH - filled),
        Units.size(done),
        Units.size(expected),
        rate,
        left == 0 ? "" : String.format(Locale.ROOT, "  %d:%02d left", left / 60, left % 60));
  }

  private synchronized void draw() {
    if (!closed) {
      Terminal.redraw(line(bytes(), expected, Units.secondsSince(start)));
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    timer.dispose();
    Terminal.erase();
  }
}
