package io.penstock.internal.net;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Natives;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import org.jspecify.annotations.Nullable;

/** Owns a connected socket's descriptor, and those that arrived over it. */
final class NativeSocket implements Socket {
  private static final int MAX_DESCRIPTORS = 1024;
  private static final int SHUT_WR = 1;

  private final Libc libc = Natives.libc();
  private final EpollPoller poller;
  private final boolean unix;

  /** Those that came and were not taken, oldest first, up to its position. */
  private IntBuffer descriptors = IntBuffer.allocate(0);

  private int socket;

  NativeSocket(EpollPoller poller, int socket, boolean unix) {
    this.poller = poller;
    this.socket = socket;
    this.unix = unix;
  }

  NativeSocket movedTo(EpollPoller other) {
    return new NativeSocket(other, socket, unix);
  }

  @Override
  public void watch(boolean writable, Runnable onReady) {
    if (socket >= 0) {
      poller.set(socket, writable, onReady);
    }
  }

  @Override
  public boolean finishConnect() {
    return poller.calls().finishConnect(socket);
  }

  @Override
  public int read(ByteBuffer into) {
    if (unix && !descriptors.hasRemaining()) {
      // Before the read: if a full heap lost a descriptor, later ones would meet the wrong
      // messages.
      descriptors = IntBuffer.allocate(2 * descriptors.capacity() + 1).put(descriptors.flip());
    }
    long count =
        unix
            ? poller.calls().receive(socket, into, descriptors)
            : libc.recv(socket, Natives.address(into) + into.position(), into.remaining(), 0);
    if (count == 0) {
      return -1;
    }
    int read = advance(into, checked(count, "recv"));
    // Each queued descriptor is open in this process, so a peer could otherwise use them all up.
    if (descriptors.position() > MAX_DESCRIPTORS) {
      throw new PenstockException(
          Reason.PROTOCOL_ERROR,
          "the peer sent more than " + MAX_DESCRIPTORS + " descriptors that nobody asked for");
    }
    return read;
  }

  @Override
  public int write(ByteBuffer from) {
    return advance(
        from,
        checked(
            libc.send(
                socket,
                Natives.address(from) + from.position(),
                from.remaining(),
                SocketCalls.MSG_NOSIGNAL),
            "send"));
  }

  @Override
  public long write(ByteBuffer[] from, int count) {
    long written = checked(poller.calls().send(socket, from, count, -1), "sendmsg");
    long left = written;
    for (int i = 0; i < count; i++) {
      left -= advance(from[i], Math.min(left, from[i].remaining()));
    }
    return written;
  }

  @Override
  public int write(ByteBuffer from, int descriptor) {
    return advance(
        from,
        checked(poller.calls().send(socket, new ByteBuffer[] {from}, 1, descriptor), "sendmsg"));
  }

  private static long checked(long result, String call) {
    if (result >= 0) {
      return result;
    }
    int errno = Natives.errno();
    if (errno == Errno.EAGAIN || errno == Errno.EINTR) {
      return 0;
    }
    throw Errno.failure(Reason.PEER_LOST, call, errno);
  }

  private static int advance(ByteBuffer buffer, long count) {
    buffer.position(buffer.position() + (int) count);
    return (int) count;
  }

  @Override
  public void mute() {
    if (socket >= 0) {
      poller.mute(socket);
    }
  }

  @Override
  public void unwatch() {
    if (socket >= 0) {
      poller.clear(socket);
    }
  }

  @Override
  public boolean hasDescriptor() {
    return descriptors.position() > 0;
  }

  @Override
  public int takeDescriptor() {
    if (!hasDescriptor()) {
      return -1;
    }
    int oldest = descriptors.flip().get();
    descriptors.compact();
    return oldest;
  }

  @Override
  public @Nullable Credentials peerCredentials() {
    return unix ? poller.calls().credentials(socket) : null;
  }

  @Override
  public @Nullable InetSocketAddress localAddress() {
    return poller.calls().address(socket, false);
  }

  @Override
  public @Nullable InetSocketAddress remoteAddress() {
    return poller.calls().address(socket, true);
  }

  @Override
  public void shutdownOutput() {
    libc.shutdown(socket, SHUT_WR);
  }

  @Override
  public void close() {
    if (socket < 0) {
      return;
    }
    poller.clear(socket);
    // Closed after its watch is cleared, because the number is free for reuse from here on.
    libc.close(socket);
    socket = -1;
    // Descriptors that nobody took are still this socket's to close.
    while (hasDescriptor()) {
      libc.close(takeDescriptor());
    }
  }
}
