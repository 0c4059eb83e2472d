package io.penstock.internal.net;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Libc;
import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sockaddr;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import org.jspecify.annotations.Nullable;

/** The socket calls that take structs, with one thread's memory for those structs. */
final class SocketCalls {
  static final int MSG_NOSIGNAL = 0x4000;
  private static final int MAX_VECTORS = 64;
  private static final int STREAM = 1;
  private static final int NONBLOCK_CLOEXEC = 0x80800;
  private static final int SOL_SOCKET = 1;
  private static final int SO_REUSEADDR = 2;
  private static final int SO_ERROR = 4;
  private static final int SO_PEERCRED = 17;
  private static final int IPPROTO_TCP = 6;
  private static final int TCP_NODELAY = 1;
  private static final int IPPROTO_IPV6 = 41;
  private static final int IPV6_V6ONLY = 26;
  private static final int SCM_RIGHTS = 1;
  private static final int MSG_CTRUNC = 8;
  private static final int MSG_CMSG_CLOEXEC = 0x40000000;
  private static final int BACKLOG = 4096;

  // Where each struct lies in the memory.
  private static final int VALUE = 0;
  private static final int LENGTH = Sockaddr.SIZE;
  private static final int MESSAGE = LENGTH + 8;
  private static final int CONTROL = MESSAGE + 56;
  private static final int VECTORS = CONTROL + 24;

  // msghdr and cmsghdr.
  private static final int MSG_IOV = MESSAGE + 16;
  private static final int MSG_IOVLEN = MESSAGE + 24;
  private static final int MSG_CONTROL = MESSAGE + 32;
  private static final int MSG_CONTROLLEN = MESSAGE + 40;
  private static final int MSG_FLAGS = MESSAGE + 48;
  private static final int CMSG_LEVEL = CONTROL + 8;
  private static final int CMSG_TYPE = CONTROL + 12;
  private static final int CMSG_DATA = CONTROL + 16;

  /** Room for exactly one descriptor; the kernel closes any more. */
  private static final int ONE_DESCRIPTOR = 20;

  private final Libc libc = Natives.libc();
  private final ByteBuffer memory = Natives.scratch(VECTORS + MAX_VECTORS * 16);
  private final long base = Natives.address(memory);

  int connect(SocketAddress target) {
    int length = Sockaddr.write(target, memory, VALUE);
    int socket = open(target, Reason.CONNECT_FAILED);
    if (libc.connect(socket, base + VALUE, length) < 0 && Natives.errno() != Errno.EINPROGRESS) {
      boolean queueFull =
          target instanceof UnixDomainSocketAddress && Natives.errno() == Errno.EAGAIN;
      throw closeAndFail(
          socket, queueFull ? Reason.LIMIT_EXCEEDED : Reason.CONNECT_FAILED, "connect");
    }
    if (target instanceof InetSocketAddress) {
      enable(socket, IPPROTO_TCP, TCP_NODELAY);
    }
    return socket;
  }

  int listen(SocketAddress local) {
    int length = Sockaddr.write(local, memory, VALUE);
    int socket = open(local, Reason.BIND_FAILED);
    if (local instanceof InetSocketAddress) {
      enable(socket, SOL_SOCKET, SO_REUSEADDR);
      enable(socket, IPPROTO_TCP, TCP_NODELAY);
    }
    if (local instanceof InetSocketAddress inet && inet.getAddress() instanceof Inet6Address) {
      // As on a JDK socket, [::] takes IPv4 clients too, whatever net.ipv6.bindv6only says.
      set(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    }
    if (libc.bind(socket, base + VALUE, length) < 0) {
      throw closeAndFail(socket, Reason.BIND_FAILED, "bind");
    }
    if (libc.listen(socket, BACKLOG) < 0) {
      throw closeAndFail(socket, Reason.BIND_FAILED, "listen");
    }
    return socket;
  }

  /** Returns a connection, which inherits {@code TCP_NODELAY}, or -1 if none waits. */
  int accept(int server) {
    int socket = libc.accept4(server, 0, 0, NONBLOCK_CLOEXEC);
    if (socket < 0) {
      int errno = Natives.errno();
      if (errno != Errno.EAGAIN && errno != Errno.ECONNABORTED && errno != Errno.EINTR) {
        throw Errno.failure(Reason.TRANSPORT_ERROR, "accept", errno);
      }
    }
    return socket;
  }

  private int open(SocketAddress address, Reason reason) {
    int socket = libc.socket(Sockaddr.family(address), STREAM | NONBLOCK_CLOEXEC, 0);
    if (socket < 0) {
      throw Errno.failure(reason, "socket");
    }
    return socket;
  }

  private void enable(int socket, int level, int option) {
    set(socket, level, option, 1);
  }

  private void set(int socket, int level, int option, int value) {
    memory.putInt(LENGTH, value);
    libc.setsockopt(socket, level, option, base + LENGTH, 4);
  }

  private PenstockException closeAndFail(int socket, Reason reason, String call) {
    int errno = Natives.errno();
    libc.close(socket);
    return Errno.failure(reason, call, errno);
  }

  boolean finishConnect(int socket) {
    memory.putInt(LENGTH, 4).putInt(VALUE, 0);
    libc.getsockopt(socket, SOL_SOCKET, SO_ERROR, base + VALUE, base + LENGTH);
    if (memory.getInt(VALUE) != 0) {
      throw Errno.failure(Reason.CONNECT_FAILED, "connect", memory.getInt(VALUE));
    }
    return name(socket, true);
  }

  @Nullable InetSocketAddress address(int socket, boolean remote) {
    return name(socket, remote) ? Sockaddr.read(memory, VALUE) : null;
  }

  private boolean name(int socket, boolean remote) {
    memory.putInt(LENGTH, Sockaddr.SIZE);
    return (remote
            ? libc.getpeername(socket, base + VALUE, base + LENGTH)
            : libc.getsockname(socket, base + VALUE, base + LENGTH))
        == 0;
  }

  Socket.@Nullable Credentials credentials(int socket) {
    memory.putInt(LENGTH, 12);
    if (libc.getsockopt(socket, SOL_SOCKET, SO_PEERCRED, base + VALUE, base + LENGTH) < 0) {
      return null;
    }
    return new Socket.Credentials(memory.getInt(VALUE), memory.getInt(VALUE + 4));
  }

  /** Calls sendmsg, with a descriptor unless it is -1. The buffers do not advance. */
  long send(int socket, ByteBuffer[] from, int count, int descriptor) {
    for (int i = 0; i < count; i++) {
      vector(i, from[i]);
    }
    header(count, descriptor >= 0);
    memory
        .putLong(CONTROL, ONE_DESCRIPTOR)
        .putInt(CMSG_LEVEL, SOL_SOCKET)
        .putInt(CMSG_TYPE, SCM_RIGHTS)
        .putInt(CMSG_DATA, descriptor);
    return libc.sendmsg(socket, base + MESSAGE, MSG_NOSIGNAL);
  }

  /**
   * Calls recvmsg, and queues a descriptor that came, or -1 for one that this process had no room
   * for. The buffer of descriptors must have room for one.
   */
  long receive(int socket, ByteBuffer into, IntBuffer descriptors) {
    vector(0, into);
    header(1, true);
    long count = libc.recvmsg(socket, base + MESSAGE, MSG_CMSG_CLOEXEC);
    if (count > 0) {
      if (memory.getLong(MSG_CONTROLLEN) >= ONE_DESCRIPTOR
          && memory.getInt(CMSG_TYPE) == SCM_RIGHTS) {
        descriptors.put(memory.getInt(CMSG_DATA));
      } else if ((memory.getInt(MSG_FLAGS) & MSG_CTRUNC) != 0) {
        // The place is kept, because descriptors are matched to their messages by order alone.
        descriptors.put(-1);
      }
    }
    return count;
  }

  private void vector(int index, ByteBuffer buffer) {
    int at = VECTORS + index * 16;
    memory
        .putLong(at, Natives.address(buffer) + buffer.position())
        .putLong(at + 8, buffer.remaining());
  }

  private void header(int vectors, boolean control) {
    memory
        .putLong(MSG_IOV, base + VECTORS)
        .putLong(MSG_IOVLEN, vectors)
        .putLong(MSG_CONTROL, control ? base + CONTROL : 0)
        .putLong(MSG_CONTROLLEN, control ? ONE_DESCRIPTOR : 0)
        .putInt(MSG_FLAGS, 0);
  }
}
