package io.penstock.internal.node;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.client.Instance;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.StaggeredConnect;
import io.penstock.internal.tls.TlsSettings;
import io.penstock.spi.Socket;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** One subscription to {@link Node#connect}. */
final class ConnectSubscription extends OpenSubscription<Endpoint> implements Handshake.Outcome {
  /** What a client has found its name to stand for; empty if it is to be looked up. */
  private final List<SocketAddress> known;

  private @Nullable StaggeredConnect attempts;
  private @Nullable Handshake handshake;
  private @Nullable Connection connection;

  ConnectSubscription(
      DefaultNode node,
      ProgressLoop loop,
      CoreSubscriber<? super Endpoint> subscriber,
      Instance instance) {
    super(node, loop, subscriber, instance.address(), "connect to", Reason.CONNECT_FAILED);
    known = instance.alone() ? List.of() : instance.resolved();
  }

  @Override
  void lookUp(InetSocketAddress parsed) {
    if (known.isEmpty()) {
      super.lookUp(parsed);
    } else {
      proceed(known);
    }
  }

  @Override
  void proceed(List<SocketAddress> resolved) {
    if (resolved.get(0) instanceof InetSocketAddress inet && inet.getPort() == 0) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "port 0 is only for listening; connect to the port that Listener.address() gives");
    }
    node.registry().checkRoom();
    TlsSettings tls = node.settings().trust().tls();
    if (tls != null) {
      // Throws, before a listener is troubled, if there is no name to check.
      tls.nameOf(address);
    }
    attempts = new StaggeredConnect(loop, resolved, this::onConnected, this::giveUp);
    attempts.advance();
  }

  private void onConnected(Socket socket) {
    try {
      handshake =
          new Handshake(loop, socket, true, address.strip(), node.local(), deadlineNanos(), this);
    } catch (RuntimeException | Error e) {
      socket.close();
      giveUp(new PenstockException(Reason.OUT_OF_RESOURCES, "cannot begin the handshake: " + e, e));
      return;
    }
    stopTimer();
    handshake.start();
  }

  @Override
  void abandon(PenstockException cause) {
    if (attempts != null) {
      attempts.cancel();
    }
    if (connection != null) {
      connection.endpoint().close();
    } else if (handshake != null) {
      handshake.abort(cause);
      handshake.free();
    }
  }

  @Override
  public void onLink(HandshakeResult result) {
    guarded(
        () -> {
          connection = new Connection(node, loop, result);
          node.open(loop, connection);
          succeed(connection.endpoint(), connection.endpoint()::close);
        });
  }

  @Override
  public void onFailure(PenstockException cause) {
    giveUp(cause);
  }
}
