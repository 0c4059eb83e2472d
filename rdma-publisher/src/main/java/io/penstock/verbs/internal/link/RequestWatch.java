package io.penstock.verbs.internal.link;

import io.penstock.PenstockException;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.verbs.internal.device.QueuePair;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Waits for one signalled request of a link that core does not poll, before its start or after its
 * close. It takes core's place as the link's listener, and drops what arrives.
 */
final class RequestWatch implements LinkEvents {
  /** Hears how the wait ends, once. */
  interface Outcome {
    void onArrived();

    /** The time is up, or the card has given up. */
    void onUnanswered();

    void onFailed(PenstockException cause);
  }

  private final Link link;
  private final QueuePair queuePair;
  private final long request;
  private final Outcome outcome;
  private final EventLoop.Handle timer;
  private @Nullable PenstockException failure;
  private boolean over;

  RequestWatch(
      Link link,
      QueuePair queuePair,
      long request,
      EventLoop loop,
      long timeoutNanos,
      Outcome outcome) {
    this.link = link;
    this.queuePair = queuePair;
    this.request = request;
    this.outcome = outcome;
    timer = loop.schedule(timeoutNanos, this::expire);
  }

  @Override
  public void wake() {
    if (over) {
      return;
    }
    try {
      while (failure == null && !hasArrived()) {
        if (link.poll() == 0 && queuePair.completions().arm()) {
          return;
        }
      }
    } catch (PenstockException e) {
      failure = e;
    }
    cancel();
    if (failure == null) {
      outcome.onArrived();
    } else if (queuePair.wentUnanswered()) {
      outcome.onUnanswered();
    } else {
      outcome.onFailed(failure);
    }
  }

  private boolean hasArrived() {
    return queuePair.sends().completed() > request;
  }

  private void expire() {
    // The thread may have been busy while the answer came.
    wake();
    if (!over) {
      cancel();
      outcome.onUnanswered();
    }
  }

  /** Ends the wait without an outcome. */
  void cancel() {
    over = true;
    timer.cancel();
  }

  @Override
  public void onClosed(PenstockException cause) {
    failure = cause;
  }

  @Override
  public void onPacket(ByteBuffer buffer, int offset, int length) {}

  @Override
  public void onCompleted(int count) {}
}
