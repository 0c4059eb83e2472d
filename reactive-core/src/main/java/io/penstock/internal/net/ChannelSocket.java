package io.penstock.internal.net;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Socket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A socket on a JDK channel, which carries no descriptors and knows no credentials. */
final class ChannelSocket implements Socket {
  private final SelectorPoller poller;
  private final SocketChannel channel;

  ChannelSocket(SelectorPoller poller, SocketChannel channel) {
    this.poller = poller;
    this.channel = channel;
  }

  static void configure(SocketChannel channel) throws IOException {
    channel.configureBlocking(false);
    if (channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }
  }

  ChannelSocket movedTo(SelectorPoller other) {
    return new ChannelSocket(other, channel);
  }

  @Override
  public void watch(boolean writable, Runnable onReady) {
    int interest = SelectionKey.OP_READ | (writable ? SelectionKey.OP_WRITE : 0);
    poller.register(
        channel, channel.isConnectionPending() ? SelectionKey.OP_CONNECT : interest, onReady);
  }

  @Override
  public boolean finishConnect() {
    try {
      return channel.finishConnect();
    } catch (IOException e) {
      throw SelectorPoller.failure(Reason.CONNECT_FAILED, "connect", e);
    }
  }

  @Override
  public int read(ByteBuffer into) {
    try {
      return channel.read(into);
    } catch (IOException e) {
      throw SelectorPoller.failure(Reason.PEER_LOST, "read", e);
    }
  }

  @Override
  public int write(ByteBuffer from) {
    return (int) write(new ByteBuffer[] {from}, 1);
  }

  @Override
  public long write(ByteBuffer[] from, int count) {
    try {
      return channel.write(from, 0, count);
    } catch (IOException e) {
      throw SelectorPoller.failure(Reason.PEER_LOST, "write", e);
    }
  }

  @Override
  public int write(ByteBuffer from, int descriptor) {
    throw new PenstockException(Reason.UNSUPPORTED, "passing a descriptor needs native code");
  }

  @Override
  public void unwatch() {
    poller.register(channel, 0, null);
  }

  @Override
  public boolean hasDescriptor() {
    return false;
  }

  @Override
  public int takeDescriptor() {
    return -1;
  }

  @Override
  public @Nullable Credentials peerCredentials() {
    return null;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return address(false);
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return address(true);
  }

  private @Nullable InetSocketAddress address(boolean remote) {
    try {
      return (remote ? channel.getRemoteAddress() : channel.getLocalAddress())
              instanceof InetSocketAddress inet
          ? inet
          : null;
    } catch (IOException e) {
      return null;
    }
  }

  @Override
  public void shutdownOutput() {
    SelectorPoller.closeQuietly(channel::shutdownOutput);
  }

  @Override
  public void close() {
    SelectorPoller.closeQuietly(channel);
  }
}
