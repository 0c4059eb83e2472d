package io.penstock.rsocket;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.rsocket.Closeable;
import io.rsocket.transport.ServerTransport.ConnectionAcceptor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** A running RSocket server: a listener, and the connections that came through it. Thread-safe. */
public final class PenstockServer implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(PenstockServer.class);

  private final Listener listener;
  private final ConnectionAcceptor acceptor;
  private final TransportOptions options;
  private final CompletableFuture<@Nullable Void> closed = new CompletableFuture<>();

  // Both are guarded by the set.
  private final Set<Endpoint> endpoints = new HashSet<>();
  private boolean listening = true;

  private PenstockServer(Listener listener, ConnectionAcceptor acceptor, TransportOptions options) {
    this.listener = listener;
    this.acceptor = acceptor;
    this.options = options;
  }

  static PenstockServer start(
      Listener listener, ConnectionAcceptor acceptor, TransportOptions options) {
    PenstockServer server = new PenstockServer(listener, acceptor, options);
    listener
        .accept()
        .doFinally(signal -> server.stopListening())
        .subscribe(server::awaitGreeting, error -> LOG.warn("the RSocket listener failed", error));
    return server;
  }

  /** Returns the bound address, with the real port, for {@link PenstockClientTransport#create}. */
  public String address() {
    return listener.address();
  }

  /**
   * An endpoint that never greets belongs to a caller of the node's own routes, and is left alone.
   */
  private void awaitGreeting(Endpoint endpoint) {
    endpoint
        .receive(Wire.GREETING_ID)
        .next()
        .flatMap(
            greeting ->
                Wire.isGreeting(greeting) && add(endpoint) ? serve(endpoint) : refuse(endpoint))
        .subscribe(
            null,
            error -> LOG.debug("the connection with {} ended", endpoint.remoteAddress(), error));
  }

  private Mono<Void> serve(Endpoint endpoint) {
    PenstockConnection connection = PenstockConnection.open(endpoint, false, options);
    connection.onClose().doFinally(signal -> remove(endpoint)).subscribe();
    return Mono.when(
            Mono.defer(() -> acceptor.apply(connection)),
            endpoint.send(Wire.GREETING_ID, Wire.greeting()))
        .doOnError(error -> connection.dispose());
  }

  private static Mono<Void> refuse(Endpoint endpoint) {
    return endpoint.closeGracefully();
  }

  private boolean add(Endpoint endpoint) {
    synchronized (endpoints) {
      return listening && endpoints.add(endpoint);
    }
  }

  private void remove(Endpoint endpoint) {
    synchronized (endpoints) {
      endpoints.remove(endpoint);
      if (listening || !endpoints.isEmpty()) {
        return;
      }
    }
    closed.complete(null);
  }

  /** Returns the connections' endpoints, to which none is added any more. */
  private List<Endpoint> stopListening() {
    listener.close();
    List<Endpoint> open;
    synchronized (endpoints) {
      listening = false;
      open = List.copyOf(endpoints);
    }
    if (open.isEmpty()) {
      closed.complete(null);
    }
    return open;
  }

  /**
   * Stops listening, and closes each connection once its open requests and streams have ended, or
   * at the node's drain time-out. New requests are rejected meanwhile. The node stays open.
   */
  public Mono<Void> closeGracefully() {
    return Mono.defer(
        () -> {
          stopListening()
              .forEach(endpoint -> endpoint.closeGracefully().onErrorComplete().subscribe());
          return onClose();
        });
  }

  /** Stops listening, and aborts every connection. The node stays open. */
  @Override
  public void dispose() {
    stopListening().forEach(Endpoint::close);
  }

  @Override
  public boolean isDisposed() {
    synchronized (endpoints) {
      return !listening;
    }
  }

  /** Completes when it no longer listens and its last connection has closed. */
  @Override
  public Mono<Void> onClose() {
    return Mono.fromFuture(closed, true);
  }
}
