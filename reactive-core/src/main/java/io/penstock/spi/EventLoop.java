package io.penstock.spi;

import java.net.SocketAddress;

/** A progress thread, as a transport sees it. */
public interface EventLoop {
  /** A watch or timer. */
  interface Handle {
    /** Stops it. Calling this again does nothing. */
    void cancel();
  }

  /** Runs a task on the progress thread, later. Any thread may call this. */
  void execute(Runnable task);

  /** Runs a task once, after a delay. */
  Handle schedule(long delayNanos, Runnable task);

  /**
   * Runs a task again and again while a descriptor is readable or hung up: at once if the thread
   * sleeps, else within a millisecond. Cancel the watch before closing the descriptor.
   */
  Handle watch(int descriptor, Runnable onReadable);

  /** Starts to connect a socket. A Unix path that starts with {@code @} is an abstract address. */
  Socket connect(SocketAddress address);

  /** Binds a listening socket. A Unix path that starts with {@code @} is an abstract address. */
  ServerSocket listen(SocketAddress address);
}
