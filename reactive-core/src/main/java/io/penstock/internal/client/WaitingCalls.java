package io.penstock.internal.client;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.call.Deadline;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.pending.QueueLimits;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.LoopSubscription;
import io.penstock.internal.reactor.Publishers;
import io.penstock.spi.EventLoop;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/**
 * A client's calls that wait for a connection, in their order. It belongs to the client's progress
 * thread.
 */
final class WaitingCalls {
  private final ProgressLoop loop;
  private final QueueLimits limits;
  private final Duration timeout;
  private final Runnable onChange;
  private final Set<Waiter> waiting = new LinkedHashSet<>();

  // Counted from the caller's thread on, so that the way to the progress thread is bounded too.
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicLong bytes = new AtomicLong();

  WaitingCalls(ProgressLoop loop, QueueLimits limits, Duration timeout, Runnable onChange) {
    this.loop = loop;
    this.limits = limits;
    this.timeout = timeout;
    this.onChange = onChange;
  }

  /** Returns the time until which a call that begins to wait now may do so. */
  long deadline(@Nullable Deadline ofCall) {
    long most = ofCall == null ? Long.MAX_VALUE : ofCall.leftNanos();
    return loop.nanoTime() + Math.min(timeout.toNanos(), most);
  }

  /**
   * Completes when a call that holds so many bytes should look for an endpoint again, or fails it.
   * Any thread may subscribe.
   */
  Mono<Void> await(int length, long deadlineNanos) {
    return Publishers.mono(
        subscriber -> {
          try {
            limits.checkPending(calls.incrementAndGet(), bytes.addAndGet(length));
          } catch (PenstockException e) {
            uncount(length);
            Operators.error(
                subscriber,
                Errors.neverStarted(
                    new PenstockException(
                        e.reason(), "the client is still connecting, and " + e.getMessage())));
            return;
          }
          new Waiter(subscriber, length, deadlineNanos).open(false);
        });
  }

  private void uncount(int length) {
    calls.decrementAndGet();
    bytes.addAndGet(-length);
  }

  boolean isEmpty() {
    return calls.get() == 0;
  }

  /** Ends every wait: with an error, or else so that the call looks for an endpoint. */
  void release(@Nullable PenstockException error) {
    List.copyOf(waiting).forEach(waiter -> waiter.finish(error));
  }

  private final class Waiter extends LoopSubscription<Void> {
    private final int length;
    private final long deadlineNanos;
    private EventLoop.@Nullable Handle timer;
    private boolean left;

    Waiter(CoreSubscriber<? super Void> subscriber, int length, long deadlineNanos) {
      super(WaitingCalls.this.loop, subscriber);
      this.length = length;
      this.deadlineNanos = deadlineNanos;
    }

    @Override
    protected void start() {
      if (isDue()) {
        expire();
        return;
      }
      // It is its own task, so that it fails if its expiry meets a full heap.
      timer = loop.schedule(deadlineNanos - loop.nanoTime(), this);
      waiting.add(this);
      onChange.run();
    }

    private boolean isDue() {
      return deadlineNanos - loop.nanoTime() <= 0;
    }

    private void expire() {
      finish(
          new PenstockException(
              Reason.TIMED_OUT,
              "the client had no connection within the connect time-out of "
                  + timeout.toMillis()
                  + " ms; check its addresses, or raise connectTimeout"));
    }

    void finish(@Nullable PenstockException error) {
      // Made first, since nothing would come back to a waiter that has left the set.
      Throwable cause = error == null ? null : Errors.neverStarted(error);
      try {
        stop();
      } finally {
        end(cause);
      }
    }

    @Override
    protected void drain() {
      if (isDue()) {
        expire();
      }
    }

    @Override
    protected void stop() {
      if (!left) {
        left = true;
        waiting.remove(this);
        uncount(length);
        if (timer != null) {
          timer.cancel();
        }
        if (isEmpty()) {
          loop.execute(onChange);
        }
      }
    }
  }
}
