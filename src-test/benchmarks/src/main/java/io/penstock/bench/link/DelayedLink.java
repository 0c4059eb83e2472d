package io.penstock.bench.link;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A TCP relay on loopback that delays each direction, and does not limit the rate. It holds at most
 * 32 MiB for each direction of a connection, which with a delay of 5 ms allows 6.7 GB/s.
 */
public final class DelayedLink implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final InetSocketAddress server;
  private final Duration delay;
  private final ServerSocketChannel listener;
  private final List<Closeable> open = new ArrayList<>();

  /** Starts to relay to a port on loopback. */
  public DelayedLink(int serverPort, Duration delay) {
    server = new InetSocketAddress(LOOPBACK, serverPort);
    this.delay = delay;
    try {
      listener = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread acceptor = new Thread(this::acceptAll, "link-accept");
    acceptor.setDaemon(true);
    acceptor.start();
  }

  /** Returns the port on loopback that clients connect to. */
  public int port() {
    return listener.socket().getLocalPort();
  }

  private void acceptAll() {
    try {
      while (listener.isOpen()) {
        join(listener.accept());
      }
    } catch (IOException e) {
      if (listener.isOpen()) {
        System.err.println("the delayed link failed: " + e);
        close();
      }
    }
  }

  private synchronized void join(SocketChannel near) throws IOException {
    if (!listener.isOpen()) {
      near.close();
      return;
    }
    open.add(near);
    SocketChannel far = SocketChannel.open(server);
    open.add(far);
    near.setOption(StandardSocketOptions.TCP_NODELAY, true);
    far.setOption(StandardSocketOptions.TCP_NODELAY, true);
    open.add(DelayLine.start(near, far, delay));
    open.add(DelayLine.start(far, near, delay));
  }

  /** Drops all connections, with what they hold. */
  @Override
  public synchronized void close() {
    try {
      listener.close();
      for (Closeable part : open) {
        part.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
