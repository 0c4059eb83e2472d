package io.penstock.cma;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.Socket;
import io.penstock.spi.os.Mapping;
import io.penstock.spi.os.MemoryFile;
import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sets up a link. The connector makes the rings and passes them over a Unix socket: the
 * handshake's, or else a {@link SideSocket}. Each side then names its token, so that the other can
 * prove cross-memory attach in its own direction. A message is a type byte and a body.
 */
final class CmaSetup implements LinkSetup {
  /** From the acceptor: a {@link SideSocket}'s invitation. */
  private static final byte INVITE = 1;

  /** From the connector: no body, and the rings' descriptor. */
  private static final byte RINGS = 2;

  /** From both: the token's address and value. */
  private static final byte TOKEN = 3;

  private final SetupChannel channel;
  private final CmaDomain domain;
  private final boolean unix;
  private @Nullable SideSocket invitation;
  private @Nullable Socket socket;
  private @Nullable Mapping rings;
  private long tokenAddress;
  private long token;
  private boolean offered;

  CmaSetup(SetupChannel channel, CmaDomain domain) {
    this.channel = channel;
    this.domain = domain;
    unix = channel.socket().peerCredentials() != null;
  }

  @Override
  public void open() {
    channel.send(
        message(TOKEN, 2 * Long.BYTES)
            .putLong(Permission.tokenAddress())
            .putLong(Permission.token())
            .array());
    if (unix && channel.isConnector()) {
      adopt(channel.socket());
      create(descriptor -> channel.send(new byte[] {RINGS}, descriptor));
    } else if (!unix && !channel.isConnector()) {
      invitation = new SideSocket(channel.loop(), this::onCalled, channel::fail);
      invitation.awaitPeer();
      channel.send(message(INVITE, SideSocket.INVITATION).put(invitation.invitation()).array());
    }
  }

  private static ByteBuffer message(byte type, int length) {
    return ByteBuffer.allocate(1 + length).order(ByteOrder.LITTLE_ENDIAN).put(type);
  }

  @Override
  public void onMessage(ByteBuffer message) {
    byte type = message.get();
    if (type == TOKEN) {
      tokenAddress = message.getLong();
      token = message.getLong();
    } else if (type == RINGS && unix && socket == null) {
      join(channel.socket());
    } else if (type == INVITE && channel.isConnector() && socket == null) {
      byte[] invited = new byte[SideSocket.INVITATION];
      message.get(invited);
      Socket side = SideSocket.call(channel.loop(), invited);
      adopt(side);
      create(descriptor -> SideSocket.present(side, invited, descriptor));
    }
    offerIfReady();
  }

  private void onCalled(Socket side) {
    socket = side;
    try {
      // The handshake may still be waiting for the peer, and nothing on this socket is for now.
      side.unwatch();
      join(side);
      offerIfReady();
    } catch (PenstockException e) {
      channel.fail(e.getMessage());
    }
  }

  private void adopt(Socket found) {
    // Kept before the check, so that abort closes a side socket whose peer is refused.
    socket = found;
    int peerUser = requireNonNull(found.peerCredentials()).uid();
    int ownUser = Natives.libc().geteuid();
    if (peerUser != ownUser) {
      throw new PenstockException(
          Reason.TRANSPORT_UNAVAILABLE,
          "it is for peers of the same user, and these are users "
              + ownUser
              + " and "
              + peerUser
              + "; run both as one user");
    }
  }

  private void create(IntConsumer pass) {
    try (MemoryFile file = MemoryFile.create("penstock-rings", Rings.SIZE)) {
      rings = file.map(true).sparse();
      // The file may close once this returns: the mapping and the message in the socket each hold a
      // reference of their own.
      pass.accept(file.descriptor());
    }
  }

  private void join(Socket found) {
    adopt(found);
    int descriptor = found.takeDescriptor();
    if (descriptor < 0) {
      throw new PenstockException(
          Reason.OUT_OF_RESOURCES,
          "the descriptor of the rings did not arrive; raise the limit on open files with `ulimit -n`");
    }
    try (MemoryFile file = MemoryFile.adopt(descriptor, Rings.SIZE)) {
      rings = file.map(true).sparse();
    }
  }

  private void offerIfReady() {
    if (offered || rings == null || socket == null || tokenAddress == 0) {
      return;
    }
    offered = true;
    // The pid comes from the kernel, never from the peer. The token then shows that the process
    // with that pid is the one in the handshake, and not a proxy.
    int pid = requireNonNull(socket.peerCredentials()).pid();
    String denied = domain.permission().probe(pid, tokenAddress, token);
    channel.succeed(
        new CmaLink(
            channel.loop(),
            rings,
            channel.isConnector(),
            socket,
            pid,
            denied,
            domain,
            unix ? () -> {} : channel.socket()::close));
  }

  @Override
  public void abort() {
    if (invitation != null) {
      invitation.close();
    }
    // A Unix handshake's socket is only borrowed, and the next transport's attempt needs it.
    if (socket != null && !unix) {
      socket.close();
    }
    if (rings != null) {
      rings.unmap();
    }
  }
}
