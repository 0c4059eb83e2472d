package io.penstock.spi;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** A non-blocking listening socket on a progress thread. */
public interface ServerSocket {
  /** Sets the task that runs while a connection waits; null pauses the watch. */
  void watch(@Nullable Runnable onReady);

  /** Returns a waiting connection, or null. */
  @Nullable Socket accept();

  /** Returns the bound address. */
  SocketAddress address();

  /** Closes the socket and ends its watch. Calling this again does nothing. */
  void close();
}
