package io.penstock.internal.context;

import io.penstock.PenstockException;
import io.penstock.internal.reactor.Errors;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whether an endpoint takes new work, and the long-running subscriptions that its end must stop.
 */
public final class Lifecycle {
  /** A subscription that a graceful close waits for. */
  public interface Activity {
    /** Ends it with an error. It must run no user code within the call. */
    void abort(PenstockException cause);
  }

  private final Runnable wake;
  private final Set<Activity> activities = new LinkedHashSet<>();
  private volatile @Nullable PenstockException refusal;
  private @Nullable PenstockException failure;

  public Lifecycle(Runnable wake) {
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

  public boolean isAborted() {
    return failure != null;
  }

  /** Throws unless new work may begin. */
  public void checkOpen() {
    PenstockException why = refusal;
    if (why != null) {
      throw Errors.copy(failure != null ? failure : why);
    }
  }

  /** Throws unless work that has begun may go on. */
  public void checkRunning() {
    if (failure != null) {
      throw Errors.copy(failure);
    }
  }

  public void begin(Activity activity) {
    checkOpen();
    activities.add(activity);
  }

  public void end(Activity activity) {
    if (activities.remove(activity)) {
      onIdle();
    }
  }

  /** Notes that something has ended which a graceful close may be waiting for. */
  public void onIdle() {
    if (refusal != null) {
      wake.run();
    }
  }

  /** Returns how many activities there are. */
  public int running() {
    return activities.size();
  }

  public boolean isIdle() {
    return activities.isEmpty();
  }

  /** Aborts every activity, and lets none go on. */
  public void abort(PenstockException cause) {
    refuse(cause);
    failure = cause;
    // An abort ends its activity, which would change the set under an iterator.
    for (Activity activity : List.copyOf(activities)) {
      activity.abort(cause);
      // Only now, so that one which has met a full heap is aborted again.
      activities.remove(activity);
    }
  }
}
