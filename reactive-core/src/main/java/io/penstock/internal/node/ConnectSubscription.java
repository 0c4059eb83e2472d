package io.penstock.internal.node;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.spi.Link;
import io.penstock.spi.Socket;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** One subscription to {@link Node#connect}. It tries each of a host's addresses in turn. */
final class ConnectSubscription extends OpenSubscription<Endpoint> implements Handshake.Outcome {
  private final Queue<SocketAddress> untried = new ArrayDeque<>();
  private @Nullable Socket socket;
  private @Nullable Handshake handshake;

  ConnectSubscription(
      DefaultNode node,
      ProgressLoop loop,
      CoreSubscriber<? super Endpoint> subscriber,
      String address) {
    super(node, loop, subscriber, address, "connect to", Reason.CONNECT_FAILED);
  }

  @Override
  void proceed(List<SocketAddress> resolved) {
    if (resolved.get(0) instanceof InetSocketAddress inet && inet.getPort() == 0) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "port 0 is only for listening; connect to the port that Listener.address() gives");
    }
    node.registry().checkRoom();
    untried.addAll(resolved);
    connectNext();
  }

  private void connectNext() {
    try {
      Socket connecting = loop.connect(untried.remove());
      socket = connecting;
      connecting.watch(true, () -> guarded(() -> onReady(connecting)));
    } catch (PenstockException e) {
      retry(e);
    }
  }

  private void onReady(Socket connecting) {
    try {
      if (!connecting.finishConnect()) {
        return;
      }
    } catch (PenstockException e) {
      retry(e);
      return;
    }
    stopTimer();
    handshake = new Handshake(loop, connecting, true, node.identity(), deadlineNanos(), this);
    socket = null;
    handshake.start();
  }

  private void retry(PenstockException cause) {
    closeSocket();
    if (untried.isEmpty()) {
      throw cause.reason() == Reason.CONNECT_FAILED
          ? new PenstockException(
              cause.reason(),
              cause.getMessage() + "; check that a node listens there",
              cause.getCause())
          : cause;
    }
    connectNext();
  }

  private void closeSocket() {
    if (socket != null) {
      socket.close();
      socket = null;
    }
  }

  @Override
  void abandon(PenstockException cause) {
    closeSocket();
    if (handshake != null) {
      handshake.abort(cause);
    }
  }

  @Override
  public void onLink(Link link, String transport, ConnectionLimits peer, String passedOver) {
    guarded(
        () -> {
          Endpoint endpoint =
              node.open(
                      loop,
                      new HandshakeResult(link, transport, peer, true, address.strip(), passedOver))
                  .endpoint();
          succeed(endpoint, endpoint::close);
        });
  }

  @Override
  public void onFailure(PenstockException cause) {
    giveUp(cause);
  }
}
