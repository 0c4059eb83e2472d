package io.penstock.internal.loop;

import io.penstock.spi.EventLoop;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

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
    final @Nullable Repetition repetition;

    Timer(long deadline, Runnable task, @Nullable Repetition repetition) {
      this.deadline = deadline;
      this.task = task;
      this.repetition = repetition;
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

  private final class Repetition implements EventLoop.Handle {
    private final long periodNanos;
    private Timer next;

    Repetition(long now, long periodNanos, Runnable task) {
      this.periodNanos = periodNanos;
      next = insert(now, periodNanos, task, this);
    }

    void advance(long now) {
      next = insert(now, periodNanos, next.task, this);
    }

    @Override
    public void cancel() {
      next.cancel();
    }
  }

  EventLoop.Handle add(long now, long delayNanos, Runnable task) {
    return insert(now, delayNanos, task, null);
  }

  EventLoop.Handle repeat(long now, long periodNanos, Runnable task) {
    return new Repetition(now, periodNanos, task);
  }

  private Timer insert(long now, long delayNanos, Runnable task, @Nullable Repetition repetition) {
    Timer timer =
        new Timer(now + Math.min(Math.max(delayNanos, 1), MAX_DELAY_NANOS), task, repetition);
    timers.add(timer);
    hastened |= timer.equals(timers.first());
    return timer;
  }

  void runDue(long now, Executor runner) {
    while (!timers.isEmpty() && timers.first().deadline - now <= 0) {
      Timer due = timers.first();
      // First, so that a full heap leaves either this turn or the next.
      if (due.repetition != null) {
        due.repetition.advance(now);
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
