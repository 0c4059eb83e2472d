package io.penstock.internal.loop;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The one queue through which other threads reach a progress thread. The thread sets its flag and
 * then looks at the queue; a sender fills the queue and then looks at the flag. So either the
 * thread does not sleep, or the sender wakes it.
 */
public final class TaskQueue {
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean sleeping = new AtomicBoolean();

  public TaskQueue() {}

  /** Adds a task, and returns whether the caller must wake the thread. */
  public boolean add(Runnable task) {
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
