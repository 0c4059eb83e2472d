package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Entropy;
import io.penstock.spi.os.Natives;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;

/**
 * A Unix socket to a peer that was met over TCP. The acceptor listens on a random abstract address,
 * which only a process in the same network namespace can reach; the connector proves that it is the
 * peer with a token from the handshake, and brings the rings along.
 */
final class SideSocket {
  static final int INVITATION = 32;

  private static final int NAME = 16;
  private static final int TOKEN = INVITATION - NAME;
  private static final int MAX_CALLERS = 8;

  private final byte[] invitation = Entropy.bytes(INVITATION);
  private final ServerSocket server;

  /** It never grows, so a full heap cannot come between a caller and its place here. */
  private final List<Socket> callers = new ArrayList<>(MAX_CALLERS);

  private final Consumer<Socket> onPeer;
  private final Consumer<String> onFailure;

  SideSocket(EventLoop loop, Consumer<Socket> onPeer, Consumer<String> onFailure) {
    this.onPeer = onPeer;
    this.onFailure = onFailure;
    server = loop.listen(address(invitation));
  }

  /** Takes calls until the peer's, or {@link #close}. */
  void awaitPeer() {
    server.watch(this::accept);
  }

  byte[] invitation() {
    return invitation.clone();
  }

  private static SocketAddress address(byte[] invitation) {
    return UnixDomainSocketAddress.of("@penstock-" + HexFormat.of().formatHex(invitation, 0, NAME));
  }

  /** Connects to the address of an invitation. */
  static Socket call(EventLoop loop, byte[] invitation) {
    try {
      return loop.connect(address(invitation));
    } catch (PenstockException e) {
      throw e.reason() == Reason.CONNECT_FAILED
          ? new PenstockException(
              Reason.TRANSPORT_UNAVAILABLE,
              "the peer is on another host or in another network namespace (between containers, a unix: address in a shared folder works)")
          : e;
    }
  }

  /** Sends the token of an invitation, with a descriptor. */
  static void present(Socket socket, byte[] invitation, int descriptor) {
    socket.write(Natives.scratch(TOKEN).put(invitation, NAME, TOKEN).flip(), descriptor);
  }

  private void accept() {
    try {
      Socket caller = server.accept();
      if (caller != null) {
        // Any process in the namespace can connect. Dropping the oldest keeps silent callers from
        // using up descriptors or holding the peer's place.
        if (callers.size() == MAX_CALLERS) {
          callers.remove(0).close();
        }
        callers.add(caller);
        caller.watch(false, () -> check(caller));
      }
    } catch (PenstockException e) {
      close();
      onFailure.accept(e.getMessage());
    }
  }

  private void check(Socket caller) {
    ByteBuffer token = Natives.scratch(TOKEN);
    int count;
    try {
      count = caller.read(token);
    } catch (PenstockException e) {
      count = -1;
    }
    if (count == 0) {
      return;
    }
    // The token was written whole, so it is read whole.
    boolean isPeer = token.flip().equals(ByteBuffer.wrap(invitation, NAME, TOKEN));
    // Nothing allocates from here until the caller has its next owner.
    callers.remove(caller);
    if (isPeer) {
      close();
      onPeer.accept(caller);
    } else {
      caller.close();
    }
  }

  void close() {
    server.close();
    while (!callers.isEmpty()) {
      callers.remove(0).close();
    }
  }
}
