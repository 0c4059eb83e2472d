package io.penstock.spring;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import reactor.core.publisher.Mono;

/** Listens once the application's beans exist, and drains while they still work. */
final class NodeLifecycle implements SmartLifecycle {
  /**
   * It stops after the web server, whose requests may call out through the node, and before the
   * executors and {@code WebClient}, which running handlers may need.
   */
  static final int PHASE = SmartLifecycle.DEFAULT_PHASE - 3072;

  private static final Logger LOG = LoggerFactory.getLogger(NodeLifecycle.class);

  /** The application's RSocket handlers, in types that load without RSocket. */
  interface RSocketHandlers {
    /** Starts serving them, and returns the bound address. */
    String serve(Node node, String address);

    Mono<Void> drain();
  }

  private final Node node;
  private final ConfigurableEnvironment environment;
  private final @Nullable String address;
  private final @Nullable String rsocketAddress;
  private final @Nullable RSocketHandlers rsocket;
  private volatile boolean running;
  private volatile boolean stopped;

  NodeLifecycle(
      Node node,
      PenstockProperties properties,
      @Nullable RSocketHandlers rsocket,
      ConfigurableEnvironment environment) {
    this.node = node;
    this.environment = environment;
    this.rsocket = rsocket;
    address = properties.server().address();
    rsocketAddress = properties.rsocket().server().address();
    if (rsocketAddress != null && rsocket == null) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "penstock.rsocket.server.address is set, but the application has no RSocket;"
              + " add the dependency spring-boot-starter-rsocket");
    }
  }

  @Override
  public void start() {
    if (stopped) {
      throw new PenstockException(
          Reason.ILLEGAL_STATE, "the node has closed and cannot start again; make a new context");
    }
    Map<String, Object> bound = new HashMap<>();
    String shared = null;
    if (rsocket != null && rsocketAddress != null) {
      String actual = rsocket.serve(node, rsocketAddress);
      LOG.info("RSocket over Penstock started on {}", actual);
      bound.put("local.penstock.rsocket.server.address", actual);
      shared = rsocketAddress.equals(address) ? actual : null;
    }
    if (address != null) {
      String actual =
          shared != null ? shared : node.listen(address).blockOptional().orElseThrow().address();
      LOG.info("Penstock started on {}", actual);
      bound.put("local.penstock.server.address", actual);
    }
    if (!bound.isEmpty()) {
      environment.getPropertySources().addFirst(new MapPropertySource("penstock.addresses", bound));
      keepJvmAlive();
    }
    running = true;
  }

  /** A node's own threads are daemons, so a service without a web server would exit at once. */
  private void keepJvmAlive() {
    Thread thread =
        new Thread(() -> node.onClose().onErrorComplete().block(), "penstock-keep-alive");
    thread.setDaemon(false);
    thread.start();
  }

  @Override
  public void stop(Runnable done) {
    drain().doFinally(signal -> done.run()).subscribe();
  }

  @Override
  public void stop() {
    drain().block();
  }

  /**
   * RSocket goes first: a closing node waits for its own handlers only, before it refuses calls
   * out.
   */
  private Mono<Void> drain() {
    running = false;
    stopped = true;
    return (rsocket == null ? Mono.<Void>empty() : rsocket.drain())
        .then(Mono.defer(node::closeGracefully))
        .doOnError(error -> LOG.warn("The node did not close gracefully: {}", error.getMessage()))
        .onErrorComplete();
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  /**
   * A test framework that pauses a cached context must leave this alone, since it cannot restart.
   */
  @Override
  public boolean isPauseable() {
    return false;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }
}
