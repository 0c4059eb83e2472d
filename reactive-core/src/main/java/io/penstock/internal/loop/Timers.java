package io.penstock.internal.loop;

import io.penstock.spi.EventLoop;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** One thread's deadlines, earliest first. */
final class Timers {
  private static final long MAX_DELAY_NANOS = Long.MAX_VALUE / 4;

  private final TreeSet<Timer> timers = new TreeSet<>();
  private long serial;

  /** Whether one has become the first since {@link #millisToNext} last said how long to sleep. */
  private boolean hastened;

  private final class Timer implements EventLoop.Handle, Comparable<Timer> {
    final long deadline;
    final long order = serial++;
    final Runnable task;

    Timer(long deadline, Runnable task) {
      this.deadline = deadline;
      this.task = task;
    }

    @Override
    public void cancel() {
      timers.remove(this);
    }

    @Override
    public int compareTo(Timer other) {
      return deadline != other.deadline
          ? Long.signum(deadline - other.deadline)
          : Long.compare(order, other.order);
    }
  }

  private final class Repetition implements EventLoop.Handle, Runnable {
    private final long periodNanos;
    private final BooleanSupplier task;
    private EventLoop.Handle next;

    Repetition(long now, long periodNanos, BooleanSupplier task) {
      this.periodNanos = periodNanos;
      this.task = task;
      next = add(now, periodNanos, this);
    }

    void advance(long now) {
      next = add(now, periodNanos, this);
    }

    @Override
    public void run() {
      if (!task.getAsBoolean()) {
        cancel();
      }
    }

    @Override
    public void cancel() {
      next.cancel();
    }
  }

  EventLoop.Handle repeat(long now, long periodNanos, BooleanSupplier task) {
    return new Repetition(now, periodNanos, task);
  }

  EventLoop.Handle add(long now, long delayNanos, Runnable task) {
    Timer timer = new Timer(now + Math.min(Math.max(delayNanos, 1), MAX_DELAY_NANOS), task);
    timers.add(timer);
    hastened |= timer.equals(timers.first());
    return timer;
  }

  void runDue(long now, Executor runner) {
    while (!timers.isEmpty() && timers.first().deadline - now <= 0) {
      Timer due = timers.first();
      // First, so that a full heap leaves either this turn or the next.
      if (due.task instanceof Repetition repetition) {
        repetition.advance(now);
      }
      timers.remove(due);
      runner.execute(due.task);
    }
  }

  /** Returns whether a thread that is asleep would wake too late. */
  boolean isHastened() {
    return hastened;
  }

  /** Returns how long the thread may sleep, rounded up; -1 for no limit. */
  int millisToNext(long now) {
    hastened = false;
    if (timers.isEmpty()) {
      return -1;
    }
    return (int)
        Math.min(
            Integer.MAX_VALUE, Math.max(0, timers.first().deadline - now + 999_999) / 1_000_000);
  }
}
