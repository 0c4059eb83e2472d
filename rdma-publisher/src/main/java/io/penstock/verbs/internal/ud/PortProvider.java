package io.penstock.verbs.internal.ud;

import io.penstock.PenstockException;
import io.penstock.spi.EventLoop;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Binds the ports that carry messages without a connection. It knows nothing of Reactor or of what
 * its frames hold. All calls in both directions happen on the given loop, and no callback runs
 * inside the call that it was passed to.
 */
public interface PortProvider {
  /** What a port reports. */
  interface Events {
    /** Handles a datagram, from within a poll. Its bytes are valid until the call returns. */
    void onFrame(ByteBuffer buffer, int offset, int length);

    /** Returns the reply to a peer's request, which may come padded; null rejects it. */
    byte @Nullable [] onRequest(ByteBuffer request);

    /** Notes a datagram that was dropped for being longer than the port's MTU. */
    void onOversized();

    /** Notes that the network has dropped the port from its group, which it now joins again. */
    void onMembershipLost();

    /** Asks to be polled. */
    void wake();

    /** Reports that the port is broken, and must be closed. */
    void onFailed(PenstockException cause);
  }

  /** Hears the one outcome of a request, unless that was cancelled. */
  interface ReplyHandler {
    /**
     * Handles a reply, which may come padded.
     *
     * @param path makes the way to the replying datagram port; valid within this call
     */
    void onReply(ByteBuffer reply, Supplier<Path> path);

    /** Handles {@code REJECTED}, {@code TIMED_OUT}, or a failure to reach the peer. */
    void onFailed(PenstockException cause);
  }

  /** The way to a port or group. */
  interface Path {
    /** Sends a frame by the next flush, if the port has room. */
    void send(byte[] frame, int length);

    /** Frees the path once its frames have left. Closing the port does so too. */
    void close();
  }

  /** A bound address that answers requests and makes them. */
  interface Port {
    InetSocketAddress address();

    /** Returns the most bytes of a frame: a datagram if the port has them, else a request. */
    int maxFrame();

    /**
     * Sends a request. Once the result is cancelled or the port closed, the handler hears nothing.
     */
    EventLoop.Handle request(InetSocketAddress peer, byte[] request, ReplyHandler handler);

    /** Frees everything, never from within a poll. */
    void close();
  }

  /** A port that also has a queue for unreliable datagrams. */
  interface QueuePort extends Port {
    /** Returns how many more frames the send queue takes now. */
    int room();

    /** Returns how many frames have left the send queue, which they do in order. */
    long completed();

    /** Starts to join a group, which closing the port leaves. A failure breaks the port. */
    void join(InetAddress group, boolean receives, Consumer<Path> onJoined);

    void flush();

    /** Handles a bounded batch of arrivals and departures, and returns how many there were. */
    int poll();

    /** Asks for a {@link Events#wake} when there is something to poll; false if there is now. */
    boolean arm();
  }

  /** Binds a port that listens for requests. */
  Port bindRequests(EventLoop loop, InetSocketAddress address, Events events);

  /** Binds a port with queues. It listens for requests only if it both sends and receives. */
  QueuePort bindQueues(
      EventLoop loop, InetSocketAddress address, boolean sends, boolean receives, Events events);
}
