package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import io.penstock.internal.loop.ProgressLoop;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How long one route's replies and items have lately been, on all of a node's endpoints.
 * Thread-safe.
 *
 * <p>Until its first answer nobody knows what a call costs. So a few calls start at once, twice as
 * many after each eighth of a second, and all of them after a second.
 */
public final class ReplyHistory {
  /** Replies of up to this length are not worth a reservation. */
  static final int SHORT = 4 << 10;

  private static final int UNKNOWN = -1;
  private static final int FIRST_CALLS = 4;
  private static final int STEPS = 8;
  private static final long STEP_NANOS = TimeUnit.SECONDS.toNanos(1) / STEPS;

  /** Threads that race may lose a sample, which the next one makes up for. */
  private volatile int recentLength = UNKNOWN;

  // The calls before the first answer.
  private final Set<ExpectedReplies> running = new HashSet<>();
  private final Set<ExpectedReplies> waiting = new LinkedHashSet<>();
  private int step;
  private boolean stepping;

  /** Those that run, and have yet to hear of it. */
  private final Line<ExpectedReplies> unwoken = new Line<>();

  public ReplyHistory() {}

  int recentLength() {
    return Math.max(0, recentLength);
  }

  boolean isKnown() {
    return recentLength != UNKNOWN;
  }

  boolean isShort() {
    int length = recentLength;
    return length != UNKNOWN && length <= SHORT;
  }

  /** Notes an answer. A long one counts at once, and is forgotten slowly. */
  public void onReply(int length) {
    int before = recentLength;
    // A route of short replies is not written to, so its threads do not contend for the line.
    if (before == UNKNOWN || before > SHORT || length > SHORT) {
      recentLength = Math.max(length, before - before / 8);
    }
    if (before == UNKNOWN) {
      startWaiting();
    }
  }

  /** Notes a result that has completed. If it is the first answer, it had no reply at all. */
  public void onCompleted() {
    if (!isKnown()) {
      onReply(0);
    }
  }

  /** Notes that replies of this length were expected in vain, so that long polls reserve less. */
  void onLapsed(int expectedLength) {
    recentLength = Math.min(recentLength, expectedLength - expectedLength / 4);
  }

  /** Returns whether a call may start. If not, it is woken when it may. */
  synchronized boolean tryStart(ExpectedReplies call, ProgressLoop loop) {
    if (isKnown() || running.contains(call)) {
      return true;
    }
    if (waiting.isEmpty() && hasPlace()) {
      running.add(call);
      return true;
    }
    waiting.add(call);
    if (!stepping) {
      loop.repeat(STEP_NANOS, this::step);
      stepping = true;
    }
    return false;
  }

  private boolean hasPlace() {
    return step >= STEPS || running.size() < FIRST_CALLS << step;
  }

  /** Returns whether another step is needed. */
  private boolean step() {
    synchronized (this) {
      step += waiting.isEmpty() ? 0 : 1;
    }
    startWaiting();
    synchronized (this) {
      stepping = !waiting.isEmpty() || !unwoken.isEmpty();
      return stepping;
    }
  }

  void remove(ExpectedReplies call) {
    synchronized (this) {
      waiting.remove(call);
      running.remove(call);
      step = running.isEmpty() && waiting.isEmpty() ? 0 : step;
    }
    startWaiting();
  }

  private void startWaiting() {
    synchronized (this) {
      for (var each = waiting.iterator();
          each.hasNext() && (isKnown() || hasPlace());
          each.remove()) {
        ExpectedReplies call = each.next();
        running.add(call);
        unwoken.add(call.unwoken);
      }
    }
    for (ExpectedReplies call; (call = takeUnwoken()) != null; ) {
      try {
        call.wake();
      } catch (OutOfMemoryError e) {
        // It may be another thread's, which would wait for ever. The next step wakes it.
        synchronized (this) {
          unwoken.add(call.unwoken);
        }
        throw e;
      }
    }
  }

  private synchronized @Nullable ExpectedReplies takeUnwoken() {
    return unwoken.poll();
  }
}
