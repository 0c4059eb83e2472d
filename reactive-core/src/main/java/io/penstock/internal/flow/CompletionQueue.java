package io.penstock.internal.flow;

import io.penstock.Completion;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Outlet;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** The completions of what {@link Endpoint#tryPost} and {@link PendingQueue#add} started. */
final class CompletionQueue {
  private final Flow flow;
  private final ArrayDeque<Completion> unread = new ArrayDeque<>();
  private int running;
  private @Nullable Reading reader;
  private boolean ended;
  private @Nullable PenstockException error;

  CompletionQueue(Flow flow) {
    this.flow = flow;
  }

  boolean hasRoom() {
    return running + unread.size() < flow.limits().completionQueueDepth();
  }

  void started() {
    running++;
  }

  /** Ends an operation, with a completion unless its caller has been told another way. */
  void finished(boolean started, @Nullable Completion completion) {
    running -= started ? 1 : 0;
    if (completion != null) {
      unread.add(completion);
      signal();
    }
  }

  void end(@Nullable PenstockException cause) {
    ended = true;
    error = cause;
    signal();
  }

  private void signal() {
    if (reader != null) {
      reader.signal();
    }
  }

  Flux<Completion> completions() {
    return Cold.flux(subscriber -> new Reading(subscriber).open(false));
  }

  private final class Reading extends Outlet<Completion> {
    Reading(CoreSubscriber<? super Completion> subscriber) {
      super(flow.loop(), subscriber);
    }

    @Override
    protected void start() {
      if (reader != null && !reader.isOver()) {
        end(
            new PenstockException(
                Reason.ALREADY_SUBSCRIBED,
                "completions() has a subscriber; cancel that one first, or share it"));
      } else {
        reader = this;
        drain();
      }
    }

    @Override
    protected void drain() {
      // A subscriber that posts again from onNext adds completions, which wait for the next drain.
      for (int left = unread.size(); left > 0 && hasDemand(); left--) {
        boolean wasFull = !hasRoom();
        Completion completion = unread.remove();
        if (wasFull) {
          flow.arbiter().releaseHeld();
          flow.wake();
        }
        emit(completion);
      }
      if (ended && unread.isEmpty()) {
        end(error == null ? null : Lifetime.copy(error));
      }
    }

    @Override
    protected void stop() {
      if (reader == this) {
        reader = null;
      }
    }
  }
}
