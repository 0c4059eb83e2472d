package io.penstock.internal.node;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.net.SocketFile;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.spi.Link;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;

/**
 * A listening socket and its unfinished handshakes, which run on the threads of their future
 * endpoints.
 */
final class DefaultListener implements Listener {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultListener.class);
  private static final int ACCEPTS_PER_POLL = 32;
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final DefaultNode node;
  private final ProgressLoop loop;
  private final ServerSocket server;
  private final String address;
  private final AcceptQueue arrivals;
  private final Set<Incoming> unfinished = new LinkedHashSet<>();
  private Runnable disown = () -> {};
  private long nextWarningNanos;
  private boolean closed;

  DefaultListener(DefaultNode node, ProgressLoop loop, ServerSocket server) {
    this.node = node;
    this.loop = loop;
    this.server = server;
    address = Addresses.format(server.address());
    arrivals = new AcceptQueue(loop);
    nextWarningNanos = loop.nanoTime();
  }

  void start() {
    try {
      disown = node.registry().ownListener(this::close);
      watch();
    } catch (PenstockException e) {
      shut();
      throw e;
    }
  }

  private void watch() {
    server.watch(this::acceptWaiting);
  }

  private void acceptWaiting() {
    try {
      Socket socket;
      for (int i = 0; i < ACCEPTS_PER_POLL && (socket = server.accept()) != null; i++) {
        admit(socket);
      }
    } catch (PenstockException e) {
      // The connection stays in the kernel's queue, and would wake this thread again at once.
      warn("cannot accept for now: " + e.getMessage());
      server.watch(null);
      loop.schedule(PAUSE_NANOS, this::watch);
    }
  }

  private void admit(Socket socket) {
    int limit = node.settings().maxHandshakes();
    if (unfinished.size() == limit) {
      // Dropping the oldest keeps connections that say nothing from locking out those that do.
      Incoming oldest = unfinished.iterator().next();
      unfinished.remove(oldest);
      oldest.abort(
          new PenstockException(
              Reason.LIMIT_EXCEEDED,
              "the listener has more than "
                  + limit
                  + " unfinished handshakes; connect again, or raise maxHandshakes there"));
    }
    Incoming incoming = new Incoming(node.nextLoop(), socket.remoteAddress());
    unfinished.add(incoming);
    incoming.home.enqueue(() -> incoming.start(socket));
  }

  private void warn(String text) {
    if (loop.nanoTime() - nextWarningNanos >= 0) {
      nextWarningNanos = loop.nanoTime() + WARNING_GAP_NANOS;
      LOG.warn("{}: {}", this, text);
    }
  }

  @Override
  public String address() {
    return address;
  }

  @Override
  public Flux<Endpoint> accept() {
    return arrivals.endpoints();
  }

  @Override
  public void close() {
    loop.enqueueAndWait(this::shut);
  }

  private void shut() {
    if (closed) {
      return;
    }
    closed = true;
    disown.run();
    server.close();
    if (server.address() instanceof UnixDomainSocketAddress unix) {
      SocketFile.removeOwn(unix);
    }
    unfinished.forEach(
        incoming ->
            incoming.abort(new PenstockException(Reason.CLOSED, "the listener has closed")));
    endIfQuiet();
  }

  private void endIfQuiet() {
    if (closed && unfinished.isEmpty()) {
      arrivals.end();
    }
  }

  @Override
  public String toString() {
    return "Listener[" + address + "]";
  }

  private final class Incoming implements Handshake.Outcome {
    final ProgressLoop home;
    private final String from;
    private @Nullable Handshake handshake;

    Incoming(ProgressLoop home, @Nullable InetSocketAddress remote) {
      this.home = home;
      from = remote == null ? address : Addresses.format(remote);
    }

    void start(Socket accepted) {
      handshake =
          new Handshake(
              home, home.adopt(accepted), false, node.identity(), node.connectDeadline(home), this);
      try {
        node.registry().checkRoom();
        handshake.start();
      } catch (PenstockException e) {
        handshake.abort(e);
      }
    }

    void abort(PenstockException cause) {
      home.enqueue(() -> requireNonNull(handshake).abort(cause));
    }

    @Override
    public void onLink(Link link, String transport, ConnectionLimits peer, String passedOver) {
      try {
        arrivals.add(
            node.open(home, new HandshakeResult(link, transport, peer, false, from, passedOver)));
        loop.enqueue(this::leave);
      } catch (PenstockException e) {
        onFailure(e);
      }
    }

    @Override
    public void onFailure(PenstockException cause) {
      loop.enqueue(
          () -> {
            leave();
            String text = "no endpoint for " + from + ": " + cause.getMessage();
            if (cause.reason() == Reason.PEER_LOST || cause.reason() == Reason.CLOSED) {
              LOG.debug("{}: {}", DefaultListener.this, text);
            } else {
              warn(text);
            }
          });
    }

    private void leave() {
      unfinished.remove(this);
      endIfQuiet();
    }
  }
}
