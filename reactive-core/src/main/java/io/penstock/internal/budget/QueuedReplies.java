package io.penstock.internal.budget;

import io.penstock.internal.loop.LoopTask;
import io.penstock.internal.loop.ProgressLoop;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The replies and items of one endpoint's handlers that wait to be sent. While they take too much,
 * its handlers are asked for no more, and then take turns.
 */
public final class QueuedReplies {
  /** Shorter arrays are not worth looking up. */
  private static final int MIN_SHARED = 16 << 10;

  /**
   * So few may be those of stalled calls, which hold up the others only if they fill the budget.
   */
  private static final int FEW = 8;

  private final MemoryAccount account;
  private final Set<Runnable> waiting = new LinkedHashSet<>();
  private final LoopTask resume;
  private int count;
  private boolean resuming;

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
    count--;
    account.hold(-length);
    if (array != null && length >= MIN_SHARED) {
      account.budget.guard.release(array);
    }
    recheck();
  }

  private boolean fits() {
    return count == 0 || !(count < FEW ? account.fillsBudget() : account.exceedsShare());
  }

  /** Returns whether a handler may be asked for more now, without passing one that waits. */
  public boolean hasRoom() {
    return fits() && (resuming || waiting.isEmpty());
  }

  /** Like {@link #hasRoom}. If there is none, the task runs when its turn has come. */
  public boolean mayAsk(Runnable retry) {
    if (hasRoom()) {
      return true;
    }
    waiting.add(retry);
    recheck();
    return false;
  }

  public void stopWaiting(Runnable retry) {
    if (!waiting.isEmpty()) {
      waiting.remove(retry);
    }
  }

  /** Lets those that wait go on if they may, as they can once other endpoints have freed room. */
  public void recheck() {
    if (!waiting.isEmpty() && fits()) {
      resume.schedule();
    }
  }

  /** One by one, since each may queue the reply that makes the rest wait on. */
  private void runWaiting() {
    resuming = true;
    try {
      for (int left = waiting.size(); left > 0 && !waiting.isEmpty() && fits(); left--) {
        Runnable first = waiting.iterator().next();
        waiting.remove(first);
        first.run();
      }
    } finally {
      resuming = false;
    }
    recheck();
  }
}
