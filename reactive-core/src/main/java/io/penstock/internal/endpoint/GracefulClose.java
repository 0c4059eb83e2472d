package io.penstock.internal.endpoint;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.call.CallTable;
import io.penstock.internal.context.Lifecycle;
import io.penstock.internal.endpoint.Ending.Manner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.EventLoop;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * The orderly end of an endpoint. Each side sends {@code CLOSE} when its own work is done, and
 * {@code CLOSE_ACK} once it has also received one. Only the acknowledgement lets a side close its
 * link, so no {@code CLOSE} is ever lost.
 */
final class GracefulClose {
  private static final Logger LOG = LoggerFactory.getLogger(GracefulClose.class);

  /** How long after the drain time-out the peer may take to answer. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Connection connection;
  private final ProgressLoop loop;
  private final FrameWriter writer;
  private final Lifecycle lifecycle;
  private final CallTable calls;
  private final DrainNotice notice;
  private final EndpointParts parts;
  private final Duration drainTimeout;
  private EventLoop.@Nullable Handle timer;
  private long deadlineNanos;
  private boolean draining;
  private boolean expired;
  private boolean sentClose;
  private boolean receivedClose;
  private boolean sentAck;
  private boolean peerBegan;
  private boolean receivedAck;

  /** What was cut, or may not have arrived. */
  private volatile @Nullable PenstockException loss;

  GracefulClose(Connection connection, EndpointParts parts, Duration drainTimeout) {
    this.parts = parts;
    calls = parts.calls;
    notice = parts.notice;
    loop = parts.context.loop;
    writer = parts.context.writer;
    lifecycle = parts.context.lifecycle;
    this.connection = connection;
    this.drainTimeout = drainTimeout;
  }

  /**
   * Refuses the peer's calls from within this call on. Any thread may call this. The result
   * completes when none of them is active, or at the deadline.
   */
  Mono<Void> refuseCalls(long deadlineNanos) {
    calls.refuseIncoming(notice::send);

    TerminalSignal served = new TerminalSignal(loop);
    loop.enqueue(
        () -> {
          if (connection.isEnding()) {
            served.open(null);
            return;
          }
          notice.send();
          EventLoop.Handle limit =
              loop.schedule(deadlineNanos - loop.nanoTime(), () -> served.open(null));
          calls.whenServed(
              () -> {
                limit.cancel();
                served.open(null);
              });
        });
    return served.await();
  }

  /** Returns the deadline of a close that begins now. Any thread may call this. */
  long deadline() {
    return loop.nanoTime() + drainTimeout.toNanos();
  }

  /** Refuses new work, and ends the endpoint when the rest is done or the time is up. */
  void begin(long deadlineNanos) {
    if (!draining && !connection.isEnding()) {
      draining = true;
      lifecycle.refuse(closedError());
      if (!peerBegan) {
        notice.send();
      }
      notice.retire();
      expireAt(deadlineNanos);
      connection.wake();
    } else if (timer != null
        && !expired
        && !connection.isEnding()
        && deadlineNanos - this.deadlineNanos < 0) {
      // A node keeps its own time-out, also with an endpoint that began to close after it.
      timer.cancel();
      expireAt(deadlineNanos);
    }
  }

  private void expireAt(long deadlineNanos) {
    this.deadlineNanos = deadlineNanos;
    timer = loop.schedule(deadlineNanos - loop.nanoTime(), this::expire);
  }

  private PenstockException closedError() {
    return new PenstockException(
        Reason.CLOSED,
        (peerBegan ? "the peer closed the endpoint" : "the endpoint was closed")
            + " gracefully; connect again for new work");
  }

  private void expire() {
    expired = true;
    if (!parts.isDrained()) {
      loss =
          new PenstockException(
              Reason.CLOSED,
              "%s did not drain within %d ms, and fails the calls %s, %d sources of send or submit, and %d pending operations; end long work with failOnDraining, or raise drainTimeout"
                  .formatted(
                      connection.endpoint(),
                      drainTimeout.toMillis(),
                      calls.countByRoute(),
                      lifecycle.running(),
                      parts.sender.scheduler.depth()));
      LOG.warn("{}", loss.getMessage());
    }
    failUnfinished(
        new PenstockException(
            Reason.CLOSED,
            "the endpoint was closed before this had finished, after draining for "
                + drainTimeout.toMillis()
                + " ms; end long work first, or raise drainTimeout"),
        false);
    timer =
        loop.schedule(
            GRACE_NANOS,
            () ->
                onLinkClosed(
                    new PenstockException(
                        Reason.TIMED_OUT,
                        "the peer did not confirm the graceful close within "
                            + drainTimeout.toMillis()
                            + " ms and one more second")));
  }

  void advance() {
    if (!draining) {
      return;
    }
    if (!sentClose && parts.isDrained()) {
      sentClose = true;
      // Every call that was admitted has had its last frame, and no more are. The peer's others are
      // on their way here.
      writer.control(Frame.CLOSE, 0);
    }
    if (sentClose && receivedClose && !sentAck) {
      sentAck = true;
      writer.control(Frame.CLOSE_ACK, 0);
    }
    // The peer needs its own, or it could not know that its messages have arrived. So the end waits
    // while that waits for room.
    if (receivedAck && writer.backlogBytes() == 0) {
      connection.end(Manner.ORDERLY, closedError());
    }
  }

  void onFrame(Frame frame) {
    if (frame.type() == Frame.ABORT) {
      PenstockException told = ErrorFrame.read(frame);
      String text =
          told.reason() == Reason.CLOSED
              ? "the peer closed the endpoint without draining it"
              : "the peer gave up the connection, saying: "
                  + ErrorFrame.printable(told.getMessage());
      onLinkClosed(new PenstockException(Reason.PEER_LOST, text));
    } else if (frame.type() == Frame.CLOSE) {
      onClose();
    } else if (sentClose && receivedClose) {
      receivedAck = true;
      advance();
    } else {
      throw Frame.violation("an acknowledgement of a close that was not complete");
    }
  }

  private void onClose() {
    receivedClose = true;
    parts.receiveLanes.end(null);
    if (!draining) {
      peerBegan = true;
      begin(deadline());
      failUnfinished(closedError(), true);
    }
  }

  /** Fails the work that is not waited for. The peer may have said that calls never started. */
  private void failUnfinished(PenstockException cause, boolean neverStarted) {
    calls.abortAll(cause, neverStarted);
    parts.sender.failUnstarted(cause);
    connection.wake();
  }

  void onLinkClosed(PenstockException cause) {
    if (receivedClose) {
      connection.end(Manner.ORDERLY, closedError());
    } else {
      connection.end(Manner.FAILED, cause);
    }
  }

  /**
   * A call tells its own caller that it was lost, but a message's send has completed long before.
   */
  private boolean isUnconfirmed() {
    return !receivedAck && parts.sendLanes.isUsed() && !parts.pings.isAllConfirmed();
  }

  void onEnding(PenstockException cause) {
    boolean cut = draining && !peerBegan && !parts.isDrained();
    if (loss == null && (cut || isUnconfirmed())) {
      loss =
          new PenstockException(
              cause.reason() == Reason.CLOSED && receivedClose ? Reason.PEER_LOST : cause.reason(),
              connection.endpoint()
                  + (cut
                      ? " ended before its work had finished"
                      : " ended before the peer had confirmed its messages, which may not have arrived")
                  + ": "
                  + cause.getMessage());
      if (draining && !peerBegan) {
        LOG.warn("{}", loss.getMessage());
      }
    }
  }

  /** Returns what a close of the ended endpoint fails with, or null. Any thread may call this. */
  @Nullable PenstockException loss() {
    return loss;
  }

  /**
   * Returns how long the link may go on delivering what this side had sent when it called {@code
   * close()}.
   */
  long lingerNanos(Ending ending) {
    return ending.manner() == Manner.ABORTED
            && ending.cause().reason() == Reason.CLOSED
            && isUnconfirmed()
        ? drainTimeout.toNanos()
        : 0;
  }

  void stop() {
    if (timer != null) {
      timer.cancel();
    }
  }
}
