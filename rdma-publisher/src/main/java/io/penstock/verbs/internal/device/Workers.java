package io.penstock.verbs.internal.device;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The process's threads for calls that would hold up a progress thread. They end when idle. */
public final class Workers {
  /** Pins and unpins memory. A region has one task here at a time, which bounds the queue. */
  static final Executor PINNING = start("penstock-pinning", 2, Integer.MAX_VALUE);

  /** Resolves routes, which librdmacm does one at a time. It rejects a task when 4,096 wait. */
  public static final Executor ROUTES = start("penstock-routes", 1, 4096);

  private Workers() {}

  private static Executor start(String name, int threads, int waiting) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(waiting),
            task -> {
              Thread thread = new Thread(null, task, name, 0, false);
              thread.setDaemon(true);
              return thread;
            });
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
