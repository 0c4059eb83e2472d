package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The Unix socket beside a link's rings. A byte on it wakes the peer and may carry a descriptor,
 * and its end says that the peer has stopped touching this process.
 */
final class Doorbell {
  /** More reads than it takes to empty a socket that an honest peer has filled. */
  private static final int MAX_READS = 1024;

  private final Socket socket;
  private final ByteBuffer bytes = Natives.scratch(64);
  private @Nullable PenstockException end;
  private Runnable onEnd = () -> {};
  private long calls;

  Doorbell(Socket socket) {
    this.socket = socket;
  }

  void watch(Runnable onRing) {
    socket.watch(
        false,
        () -> {
          listen();
          onRing.run();
        });
  }

  /** Returns why the peer is gone, or null. */
  @Nullable PenstockException end() {
    return end;
  }

  long calls() {
    return calls;
  }

  /** Reads what has come, and returns whether that was anything. */
  private boolean listen() {
    if (end != null) {
      return false;
    }
    int count = 0;
    try {
      calls++;
      count = socket.read(bytes.clear());
      if (count < 0) {
        ended(
            new PenstockException(
                Reason.PEER_LOST, "the peer's socket closed; it has died or aborted"));
      }
    } catch (PenstockException e) {
      if (e.reason() != Reason.PEER_LOST) {
        // The peer lives and misbehaves. Closing is the only way to stop reading, but proves
        // nothing.
        onEnd = () -> {};
      }
      ended(
          e.reason() == Reason.PEER_LOST
              ? new PenstockException(e.reason(), "the peer has died or aborted: " + e.getMessage())
              : e);
    }
    return count > 0;
  }

  /** Reads all that has come, so that {@link #end} is up to date. */
  void catchUp() {
    int reads = 0;
    // The end of the stream lies behind any wake-up bytes that are still unread.
    while (reads < MAX_READS && listen()) {
      reads++;
    }
  }

  private void ended(PenstockException cause) {
    end = cause;
    socket.close();
    onEnd.run();
  }

  /** Sends a byte, with a descriptor unless it is -1. A full socket has woken the peer already. */
  boolean ring(int descriptor) {
    if (end != null) {
      return false;
    }
    calls++;
    bytes.clear().limit(1);
    try {
      return (descriptor < 0 ? socket.write(bytes) : socket.write(bytes, descriptor)) > 0;
    } catch (PenstockException e) {
      return false;
    }
  }

  /**
   * Returns the oldest descriptor, which the peer sent before the packet that announces it; or -1.
   */
  int takeDescriptor() {
    int reads = 0;
    // The packet came through the ring and may have overtaken the loop's read of the socket. The
    // descriptor is in the socket already, so reading finds it without a wait.
    while (reads < MAX_READS && !socket.hasDescriptor() && listen()) {
      reads++;
    }
    return socket.takeDescriptor();
  }

  /** Tells the peer that this side has stopped, and runs a task once the peer has too. */
  void close(Runnable afterPeer) {
    if (end == null) {
      onEnd = afterPeer;
      // Only half is closed: the peer reads the end, and this side can still read the peer's.
      socket.shutdownOutput();
      watch(() -> {});
    } else if (end.reason() == Reason.PEER_LOST) {
      afterPeer.run();
    }
  }
}
