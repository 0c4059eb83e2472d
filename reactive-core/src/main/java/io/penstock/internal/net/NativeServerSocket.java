package io.penstock.internal.net;

import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Natives;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** Owns a listening socket's descriptor. */
final class NativeServerSocket implements ServerSocket {
  private static final int SHUT_RDWR = 2;

  private final EpollPoller poller;
  private final SocketAddress address;
  private int socket;

  NativeServerSocket(EpollPoller poller, int socket, SocketAddress requested) {
    this.poller = poller;
    this.socket = socket;
    InetSocketAddress bound = poller.calls().address(socket, false);
    this.address = bound != null ? bound : requested;
  }

  @Override
  public void watch(@Nullable Runnable onReady) {
    if (socket < 0) {
      return;
    }
    if (onReady == null) {
      poller.clear(socket);
    } else {
      poller.set(socket, false, onReady);
    }
  }

  @Override
  public @Nullable Socket accept() {
    int accepted = socket < 0 ? -1 : poller.calls().accept(socket);
    return accepted < 0 ? null : poller.own(accepted, address);
  }

  @Override
  public SocketAddress address() {
    return address;
  }

  @Override
  public void close() {
    if (socket >= 0) {
      poller.clear(socket);
      // A child between fork and exec holds a copy, which would keep the address bound.
      Natives.libc().shutdown(socket, SHUT_RDWR);
      Natives.libc().close(socket);
      socket = -1;
    }
  }
}
