package io.penstock.internal.node;

import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.handshake.Candidate;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.SocketFile;
import io.penstock.spi.ServerSocket;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/** One subscription to {@link Node#listen}. */
final class ListenSubscription extends OpenSubscription<Listener> {
  private @Nullable ServerSocket server;
  private @Nullable DefaultListener listener;

  ListenSubscription(
      DefaultNode node,
      ProgressLoop loop,
      CoreSubscriber<? super Listener> subscriber,
      String address) {
    super(node, loop, subscriber, address, "listen on", Reason.BIND_FAILED);
  }

  @Override
  void prepare(UnixDomainSocketAddress unix) {
    proceedAfter(() -> SocketFile.removeIfStale(unix), unix);
  }

  @Override
  void proceed(List<SocketAddress> resolved) {
    SocketAddress local = resolved.get(0);
    NodeSettings settings = node.settings();
    if (local instanceof InetSocketAddress inet
        && !inet.getAddress().isLoopbackAddress()
        && settings.secret() == null
        && settings.trust().tls() == null
        && !settings.trust().insecure()) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "other hosts can reach "
              + address.strip()
              + ", so listening there needs secret(..) or tls(..), or insecure() on a network that you trust");
    }
    List<Candidate> candidates = node.local().candidates().all();
    if (candidates.stream().noneMatch(Candidate::isUsable)) {
      throw new PenstockException(
          Reason.TRANSPORT_UNAVAILABLE, "no transport works: " + candidates);
    }
    server = bind(local);
    listener = new DefaultListener(node, loop, server);
    listener.start();
    succeed(listener, listener::close);
  }

  @Override
  void abandon(PenstockException cause) {
    if (listener != null) {
      listener.shut();
    } else if (server != null) {
      DefaultListener.unbind(server);
    }
  }

  private ServerSocket bind(SocketAddress local) {
    try {
      return loop.listen(local);
    } catch (PenstockException e) {
      throw e.reason() == Reason.BIND_FAILED
          ? new PenstockException(
              e.reason(),
              e.getMessage() + "; choose a free address of this host that this user may bind",
              e.getCause())
          : e;
    }
  }
}
