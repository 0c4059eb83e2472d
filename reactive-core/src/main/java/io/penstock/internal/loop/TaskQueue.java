package io.penstock.internal.loop;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The one queue through which other threads reach a progress thread. The thread sets its flag and
 * then looks at the queue; a sender fills the queue and then looks at the flag. So either the
 * thread does not sleep, or the sender wakes it.
 */
public final class TaskQueue {
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean sleeping = new AtomicBoolean();

  /**
   * The mark of the latest task if it has one, and otherwise 0. A thread that adds another task
   * makes it differ for good.
   */
  private volatile long latestMark;

  private final AtomicLong marks = new AtomicLong();

  public TaskQueue() {}

  /** Adds a task, and returns whether the caller must wake the thread. */
  public boolean add(Runnable task) {
    return add(task, 0);
  }

  long newMark() {
    return marks.incrementAndGet();
  }

  boolean isLatest(long mark) {
    return latestMark == mark;
  }

  boolean add(Runnable task, long mark) {
    if (latestMark != mark) {
      latestMark = mark;
    }
    tasks.add(task);
    return sleeping.get() && sleeping.getAndSet(false);
  }

  /** Announces a sleep, and returns false if there is a task already. */
  public boolean maySleep() {
    sleeping.set(true);
    return tasks.isEmpty();
  }

  void awake() {
    sleeping.set(false);
  }

  @Nullable Runnable poll() {
    return tasks.poll();
  }

  boolean isEmpty() {
    return tasks.isEmpty();
  }
}
