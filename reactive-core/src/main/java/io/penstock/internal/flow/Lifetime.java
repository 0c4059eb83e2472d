package io.penstock.internal.flow;

import io.penstock.PenstockException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whether an endpoint takes new work, and the long-running subscriptions that its end must stop.
 */
public final class Lifetime {
  /** A subscription that a graceful close waits for. */
  public interface Activity {
    /** Ends it with an error. It must run no user code within the call. */
    void abort(PenstockException cause);
  }

  private final Runnable wake;
  private final Set<Activity> activities = new LinkedHashSet<>();
  private volatile @Nullable PenstockException refusal;
  private @Nullable PenstockException failure;

  Lifetime(Runnable wake) {
    this.wake = wake;
  }

  /** Refuses new work from now on. Any thread may call this. */
  public void refuse(PenstockException why) {
    if (refusal == null) {
      refusal = why;
    }
  }

  public boolean isRefusing() {
    return refusal != null;
  }

  /** Throws unless new work may begin. */
  public void checkOpen() {
    PenstockException why = refusal;
    if (why != null) {
      throw copy(failure != null ? failure : why);
    }
  }

  /** Throws unless work that has begun may go on. */
  public void checkRunning() {
    if (failure != null) {
      throw copy(failure);
    }
  }

  /**
   * Reactor adds to the errors that pass through it, so one that is thrown for ever must be fresh.
   */
  public static PenstockException copy(PenstockException error) {
    return new PenstockException(error.reason(), error.getMessage(), error.getCause());
  }

  public void begin(Activity activity) {
    checkOpen();
    activities.add(activity);
  }

  public void end(Activity activity) {
    if (activities.remove(activity) && refusal != null) {
      wake.run();
    }
  }

  public boolean isIdle() {
    return activities.isEmpty();
  }

  /** Aborts every activity, and lets none go on. */
  public void cut(PenstockException cause) {
    refuse(cause);
    failure = cause;
    List<Activity> running = List.copyOf(activities);
    activities.clear();
    running.forEach(activity -> activity.abort(cause));
  }
}
