package io.penstock.internal.endpoint;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.endpoint.Connection.Manner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.send.Lifecycle;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.EventLoop;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The orderly end of an endpoint. Each side says goodbye when its own work is done, and farewell
 * once it has also heard goodbye. Only a farewell lets a side close its link, so no goodbye is ever
 * lost.
 */
final class GracefulClose {
  /** How long after the drain time-out the peer may take to answer. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Connection connection;
  private final ProgressLoop loop;
  private final FrameWriter writer;
  private final Lifecycle lifecycle;
  private final Duration drainTimeout;
  private EventLoop.@Nullable Handle timer;
  private boolean draining;
  private boolean saidGoodbye;
  private boolean heardGoodbye;
  private boolean saidFarewell;
  private boolean peerBegan;

  GracefulClose(
      Connection connection,
      ProgressLoop loop,
      FrameWriter writer,
      Lifecycle lifecycle,
      Duration drainTimeout) {
    this.loop = loop;
    this.writer = writer;
    this.lifecycle = lifecycle;
    this.connection = connection;
    this.drainTimeout = drainTimeout;
  }

  /** Refuses new work, and ends the endpoint when the rest is done or the time is up. */
  void begin() {
    if (!draining && !connection.isEnding()) {
      draining = true;
      lifecycle.refuse(closedError());
      timer = loop.schedule(drainTimeout.toNanos(), this::expire);
      connection.wake();
    }
  }

  private PenstockException closedError() {
    return new PenstockException(
        Reason.CLOSED,
        (peerBegan ? "the peer closed the endpoint" : "the endpoint was closed")
            + " gracefully; connect again for new work");
  }

  private void expire() {
    connection.cut(
        new PenstockException(
            Reason.CLOSED,
            "the endpoint was closed before this had finished, after draining for "
                + drainTimeout.toMillis()
                + " ms; end long work first, or raise drainTimeout"));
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
    if (!saidGoodbye && connection.isDrained()) {
      saidGoodbye = true;
      writer.control(Frame.GOODBYE, 0);
    }
    if (saidGoodbye && heardGoodbye && !saidFarewell) {
      saidFarewell = true;
      writer.control(Frame.FAREWELL, 0);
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
    } else if (frame.type() == Frame.GOODBYE) {
      onGoodbye();
    } else if (saidGoodbye && heardGoodbye) {
      connection.end(Manner.ORDERLY, closedError());
    } else {
      throw Frame.violation("a farewell before the goodbyes");
    }
  }

  private void onGoodbye() {
    heardGoodbye = true;
    connection.endInput();
    if (!draining) {
      peerBegan = true;
      begin();
      connection.cut(closedError());
    }
  }

  void onLinkClosed(PenstockException cause) {
    if (heardGoodbye) {
      connection.end(Manner.ORDERLY, closedError());
    } else {
      connection.end(Manner.FAILED, cause);
    }
  }

  void stop() {
    if (timer != null) {
      timer.cancel();
    }
  }
}
