package io.penstock.internal.net;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A poller on the JDK's selector, for processes where native code cannot load. */
final class SelectorPoller implements Poller {
  private static final Logger LOG = LoggerFactory.getLogger(SelectorPoller.class);
  private static final int BACKLOG = 4096;

  private final Selector selector;

  SelectorPoller() {
    try {
      selector = Selector.open();
    } catch (IOException e) {
      throw failure(Reason.OUT_OF_RESOURCES, "opening a selector", e);
    }
  }

  static PenstockException failure(Reason reason, String action, IOException cause) {
    return new PenstockException(reason, action + " failed: " + cause.getMessage(), cause);
  }

  static void closeQuietly(@Nullable Closeable resource) {
    try {
      if (resource != null) {
        resource.close();
      }
    } catch (IOException e) {
      LOG.debug("closing {} failed", resource, e);
    }
  }

  void register(SelectableChannel channel, int interest, @Nullable Runnable task) {
    try {
      if (channel.isOpen()) {
        channel.register(selector, interest, task);
      }
    } catch (IOException e) {
      throw failure(Reason.TRANSPORT_ERROR, "watching a socket", e);
    }
  }

  @Override
  public void await(int timeoutMillis) {
    try {
      if (timeoutMillis == 0) {
        selector.selectNow();
      } else {
        selector.select(Math.max(timeoutMillis, 0));
      }
    } catch (IOException e) {
      throw failure(Reason.TRANSPORT_ERROR, "select", e);
    }
  }

  @Override
  public int descriptor() {
    return -1;
  }

  @Override
  public void dispatch(Executor runner) {
    // A copy, because a task that closes a server selects again, which changes the set.
    List<SelectionKey> ready = List.copyOf(selector.selectedKeys());
    selector.selectedKeys().clear();
    for (SelectionKey key : ready) {
      if (key.isValid() && key.attachment() instanceof Runnable task) {
        runner.execute(task);
      }
    }
  }

  @Override
  public void wakeUp() {
    selector.wakeup();
  }

  @Override
  public void yieldCore() {
    // Thread.yield counts as blocking on a NonBlocking thread, and the spin is short.
  }

  @Override
  public EventLoop.Handle watch(int descriptor, Runnable onReadable) {
    throw new PenstockException(Reason.UNSUPPORTED, "watching a descriptor needs native code");
  }

  @Override
  public Socket connect(SocketAddress address) {
    SocketChannel channel = null;
    try {
      channel =
          address instanceof UnixDomainSocketAddress
              ? SocketChannel.open(StandardProtocolFamily.UNIX)
              : SocketChannel.open();
      ChannelSocket.configure(channel);
      channel.connect(address);
      return new ChannelSocket(this, channel);
    } catch (IOException e) {
      closeQuietly(channel);
      throw failure(Reason.CONNECT_FAILED, "connect", e);
    } catch (RuntimeException | Error e) {
      closeQuietly(channel);
      throw e;
    }
  }

  @Override
  public ServerSocket listen(SocketAddress address) {
    ServerSocketChannel channel = null;
    try {
      channel = ServerSocketChannel.open(family(address));
      channel.bind(address, BACKLOG).configureBlocking(false);
      return new Server(channel, channel.getLocalAddress());
    } catch (IOException e) {
      closeQuietly(channel);
      throw failure(Reason.BIND_FAILED, "bind", e);
    } catch (RuntimeException | Error e) {
      closeQuietly(channel);
      throw e;
    }
  }

  private static StandardProtocolFamily family(SocketAddress address) {
    if (address instanceof InetSocketAddress inet) {
      return inet.getAddress() instanceof Inet6Address
          ? StandardProtocolFamily.INET6
          : StandardProtocolFamily.INET;
    }
    return StandardProtocolFamily.UNIX;
  }

  @Override
  public Socket adopt(Socket accepted) {
    return ((ChannelSocket) accepted).movedTo(this);
  }

  @Override
  public void close() {
    closeQuietly(selector);
  }

  private final class Server implements ServerSocket {
    private final ServerSocketChannel channel;
    private final SocketAddress address;

    Server(ServerSocketChannel channel, SocketAddress address) {
      this.channel = channel;
      this.address = address;
    }

    @Override
    public void watch(@Nullable Runnable onReady) {
      register(channel, onReady == null ? 0 : SelectionKey.OP_ACCEPT, onReady);
    }

    @Override
    public @Nullable Socket accept() {
      SocketChannel accepted = null;
      try {
        accepted = channel.isOpen() ? channel.accept() : null;
        if (accepted == null) {
          return null;
        }
        ChannelSocket.configure(accepted);
        return new ChannelSocket(SelectorPoller.this, accepted);
      } catch (IOException e) {
        closeQuietly(accepted);
        throw failure(Reason.TRANSPORT_ERROR, "accept", e);
      } catch (RuntimeException | Error e) {
        closeQuietly(accepted);
        throw e;
      }
    }

    @Override
    public SocketAddress address() {
      return address;
    }

    @Override
    public void close() {
      closeQuietly(channel);
      if (selector.isOpen()) {
        // A registered channel keeps its address until the next selection.
        await(0);
      }
    }
  }
}
