package io.penstock.internal.net;

import io.penstock.spi.EventLoop;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Natives;
import java.net.SocketAddress;
import java.util.concurrent.Executor;

/** Waits for descriptors on behalf of one progress thread. Only {@link #wakeUp} is thread-safe. */
public interface Poller {
  /** Returns the best poller that works in this process. */
  static Poller create() {
    return Natives.isAvailable() ? new EpollPoller() : new SelectorPoller();
  }

  /**
   * Hands each ready task to the runner, after waiting for one: not at all for 0, for ever for -1.
   */
  void poll(int timeoutMillis, Executor runner);

  /** Ends the current or next wait. */
  void wakeUp();

  /** Lets another thread have this core, if one wants it. */
  void yieldCore();

  EventLoop.Handle watch(int descriptor, Runnable onReadable);

  Socket connect(SocketAddress address);

  ServerSocket listen(SocketAddress address);

  /** Takes over a socket, never watched, that another poller of this kind accepted. */
  Socket adopt(Socket accepted);

  void close();
}
