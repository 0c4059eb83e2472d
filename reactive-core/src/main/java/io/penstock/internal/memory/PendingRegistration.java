package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.spi.EventLoop;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A registration that runs off the progress threads. Thread-safe. */
public final class PendingRegistration {
  private final List<Runnable> waiting = new ArrayList<>();
  private @Nullable PenstockException failure;
  private boolean done;

  PendingRegistration() {}

  /** Runs a task on a loop once this is done. */
  public void whenDone(EventLoop loop, Runnable task) {
    synchronized (this) {
      if (!done) {
        waiting.add(() -> loop.execute(task));
        return;
      }
    }
    loop.execute(task);
  }

  public synchronized boolean isDone() {
    return done;
  }

  /** Returns why it failed, or null. */
  public synchronized @Nullable PenstockException failure() {
    return failure;
  }

  void finish(@Nullable PenstockException cause) {
    synchronized (this) {
      done = true;
      failure = cause;
    }
    waiting.forEach(Runnable::run);
  }
}
