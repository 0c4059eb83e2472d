package io.penstock.internal.net;

import io.penstock.spi.EventLoop;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A node's own threads for one kind of work that a progress thread must not do. They exist only
 * while there is such work. Reactor's shared schedulers would not do: the application may have
 * filled, replaced or disposed them.
 */
public final class WorkerPool {
  private static final long IDLE_SECONDS = 1;

  private final ThreadPoolExecutor executor;

  public WorkerPool(String name, int maxThreads) {
    executor =
        new ThreadPoolExecutor(
            maxThreads,
            maxThreads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            task -> {
              Thread thread = new Thread(null, task, "penstock-worker-" + name, 0, false);
              thread.setDaemon(true);
              return thread;
            },
            // Only a closed pool refuses, and a closing node fails whatever waits for a result.
            new ThreadPoolExecutor.DiscardPolicy());
    executor.allowCoreThreadTimeOut(true);
  }

  /**
   * Runs a task. Whoever stops waiting for it must cancel it, which takes it out of the queue: so
   * that holds one task at most for each connection that is being made.
   */
  public EventLoop.Handle submit(Runnable task) {
    executor.execute(task);
    return () -> executor.remove(task);
  }

  /** Drops the tasks that wait, and interrupts those that run. */
  public void close() {
    executor.shutdownNow();
  }
}
