package io.penstock.internal.budget;

import io.penstock.internal.loop.LoopTask;
import io.penstock.internal.loop.ProgressLoop;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The replies and items of one endpoint's handlers that wait to be sent. While the endpoint has
 * some and exceeds its share, its handlers are asked for no more.
 */
public final class QueuedReplies {
  /** Shorter arrays are not worth looking up. */
  private static final int MIN_SHARED = 16 << 10;

  private final MemoryAccount account;
  private final Set<Runnable> waiting = new LinkedHashSet<>();
  private final LoopTask resume;
  private int count;

  public QueuedReplies(MemoryAccount account, ProgressLoop loop) {
    this.account = account;
    resume =
        new LoopTask(loop) {
          @Override
          protected void step() {
            runWaiting();
          }
        };
  }

  /** Counts a reply. If it is the handler's own array, other endpoints may be sending that too. */
  public void add(long length, byte @Nullable [] array) {
    count++;
    if (array != null && length >= MIN_SHARED) {
      account.budget.guard.retain(array);
    }
    account.hold(length);
  }

  public void remove(long length, byte @Nullable [] array) {
    account.hold(-length);
    if (array != null && length >= MIN_SHARED) {
      account.budget.guard.release(array);
    }
    if (--count == 0 && !waiting.isEmpty()) {
      resume.schedule();
    }
  }

  /** Returns whether a handler may be asked for more. */
  public boolean hasRoom() {
    return count == 0 || !account.exceedsShare();
  }

  /** Like {@link #hasRoom}. If there is none, the task runs once it may. */
  public boolean mayAsk(Runnable retry) {
    if (hasRoom()) {
      return true;
    }
    waiting.add(retry);
    return false;
  }

  public void stopWaiting(Runnable retry) {
    if (!waiting.isEmpty()) {
      waiting.remove(retry);
    }
  }

  /** One by one, since each may queue the reply that makes the rest wait on. */
  private void runWaiting() {
    for (int left = waiting.size(); left > 0 && !waiting.isEmpty() && hasRoom(); left--) {
      Runnable first = waiting.iterator().next();
      waiting.remove(first);
      first.run();
    }
  }
}
