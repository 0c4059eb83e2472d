package io.penstock.internal.tcp;

import io.penstock.PenstockException;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Socket;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes a socket once the peer has had all that was written. Closing it sooner would drop what
 * waits here, and anything that the peer sends would make the kernel drop what waits there.
 */
final class Linger {
  private static final Logger LOG = LoggerFactory.getLogger(Linger.class);

  private final Socket socket;
  private final ByteBuffer unsent;
  private final ByteBuffer ignored;
  private final Runnable close;
  private final EventLoop.Handle limit;
  private boolean shut;

  Linger(
      EventLoop loop,
      Socket socket,
      ByteBuffer unsent,
      ByteBuffer ignored,
      long nanos,
      Runnable close) {
    this.socket = socket;
    this.unsent = unsent;
    this.ignored = ignored;
    this.close = close;
    limit =
        loop.schedule(
            nanos,
            () -> {
              try {
                LOG.warn(
                    "a closed endpoint's last messages may not have reached {}, which has not answered; use closeGracefully() to learn that",
                    socket.remoteAddress());
              } finally {
                close.run();
              }
            });
  }

  void advance() {
    try {
      if (unsent.hasRemaining()) {
        socket.write(unsent);
      }
      if (!unsent.hasRemaining() && !shut) {
        shut = true;
        socket.shutdownOutput();
      }
      if (socket.read(ignored.clear()) >= 0) {
        socket.watch(!shut, this::advance);
        return;
      }
    } catch (PenstockException peerHasGone) {
      // Nothing more can reach it.
    }
    limit.cancel();
    close.run();
  }
}
