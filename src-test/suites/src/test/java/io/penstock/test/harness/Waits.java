package io.penstock.test.harness;

import io.penstock.Endpoint;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import reactor.core.publisher.Mono;

/** Waits for conditions, each until {@link Scale#TIMEOUT}. */
public final class Waits {
  private Waits() {}

  /** Ends a state that a test has brought about. */
  public interface Release extends AutoCloseable {
    @Override
    void close();
  }

  public static <T> T await(Mono<T> mono) {
    return mono.block(Scale.TIMEOUT);
  }

  public static void until(String what, BooleanSupplier condition) {
    if (!condition.getAsBoolean()) {
      polling().alias(what).until(condition::getAsBoolean);
    }
  }

  /** Repeats assertions until they hold. */
  public static void eventually(Runnable assertions) {
    try {
      assertions.run();
    } catch (AssertionError notYet) {
      polling().untilAsserted(assertions::run);
    }
  }

  private static ConditionFactory polling() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(Scale.of(2, 20)))
        .atMost(Scale.TIMEOUT);
  }

  /** Runs an action as one task of the progress thread, which polls nothing meanwhile. */
  public static <T> T onLoop(Endpoint endpoint, Callable<T> action) {
    FutureTask<T> task = new FutureTask<>(action);
    endpoint.scheduler().schedule(task);
    return result(task);
  }

  /** Keeps the progress thread busy until the result is closed. */
  public static Release hold(Endpoint endpoint) {
    CompletableFuture<Void> held = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    endpoint
        .scheduler()
        .schedule(
            () -> {
              held.complete(null);
              // Longer than any wait that a test makes meanwhile, so that it never rescues one.
              released
                  .completeOnTimeout(null, 3 * Scale.TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                  .join();
            });
    result(held);
    return () -> released.complete(null);
  }

  public static <T> Future<T> inNewThread(Callable<T> action) {
    FutureTask<T> task = new FutureTask<>(action);
    Thread thread = new Thread(task, "test-task");
    thread.setDaemon(true);
    thread.start();
    return task;
  }

  /** Returns the value of a future, or throws what it failed with. */
  public static <T> T result(Future<T> future) {
    try {
      return future.get(Scale.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException unchecked) {
        throw unchecked;
      }
      throw new AssertionError(e.getCause());
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("no result within " + Scale.TIMEOUT, e);
    }
  }

  /** Lets time pass, for tests in which its passing is the stimulus. */
  public static void letPass(Duration time) {
    long end = System.nanoTime() + time.toNanos();
    for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }
}
