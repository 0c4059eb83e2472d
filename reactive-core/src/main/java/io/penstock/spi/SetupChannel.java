package io.penstock.spi;

/**
 * The handshake, lent to a transport while it sets up a link. The transport ends its part with one
 * call of {@link #succeed} or {@link #fail}; an exception that it throws to core counts as the
 * latter.
 */
public interface SetupChannel {
  /** Returns whether this side called {@code connect}. */
  boolean isConnector();

  /** Returns how long it is until core gives up on this set-up, without knowing why it hangs. */
  long remainingNanos();

  /**
   * Returns whether this side is the connector, and has another transport to try after this one.
   */
  boolean hasFallback();

  /** Returns the progress thread that the link will live on. */
  EventLoop loop();

  /**
   * Returns the handshake's socket. Until {@link Link#start} the transport may only ask it for
   * addresses and credentials, and take descriptors that came with set-up messages. From then on
   * the link owns it: it must watch it, or a socket of its own, for the peer's end, and close it.
   */
  Socket socket();

  /** Sends up to 1,024 bytes to the peer's {@link LinkSetup#onMessage}. */
  void send(byte[] message);

  /** Sends a message and a copy of a descriptor; {@link #socket} must be a Unix socket. */
  void send(byte[] message, int descriptor);

  /** Offers the link. Core starts it if the peer succeeds too, and otherwise aborts the set-up. */
  void succeed(Link link);

  /** Gives up, so that core aborts the set-up and tries the next transport. */
  void fail(String reason);
}
