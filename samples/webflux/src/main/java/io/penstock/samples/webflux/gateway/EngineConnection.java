package io.penstock.samples.webflux.gateway;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.samples.webflux.common.PenstockProperties;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.ReactiveHealthIndicator;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Keeps one endpoint to the engine, reconnects in the background, and is its health check. */
@Component("engine")
final class EngineConnection implements ReactiveHealthIndicator {
  private static final Logger log = LoggerFactory.getLogger(EngineConnection.class);
  private static final Duration RETRY_DELAY = Duration.ofMillis(250);

  private final Mono<Endpoint> connect;
  private final String address;
  private final Disposable.Swap loop = Disposables.swap();
  private final Sinks.Empty<Void> attempted = Sinks.empty();
  private volatile @Nullable Endpoint endpoint;
  private volatile String problem = "not connected yet";

  EngineConnection(Node node, PenstockProperties properties) {
    this.address = properties.address();
    this.connect = Mono.defer(() -> node.connect(address));
  }

  @PostConstruct
  void start() {
    loop.update(
        connect
            .doOnNext(this::up)
            .flatMap(Endpoint::onClose)
            .thenReturn("the engine shut down")
            .onErrorResume(error -> Mono.just(String.valueOf(error.getMessage())))
            .doOnNext(this::down)
            .then(Mono.delay(RETRY_DELAY))
            .repeat()
            .subscribe());
  }

  @PreDestroy
  void stop() {
    loop.dispose();
  }

  /** Emits the shared endpoint, or fails at once with 503: no request waits for a reconnect. */
  Mono<Endpoint> endpoint() {
    return Mono.fromSupplier(() -> endpoint)
        .switchIfEmpty(
            Mono.error(
                () ->
                    new ResponseStatusException(
                        HttpStatus.SERVICE_UNAVAILABLE, "the engine is down: " + problem)));
  }

  /** Connects a further endpoint, which the caller must close. */
  Mono<Endpoint> newEndpoint() {
    return endpoint().then(connect);
  }

  /** Completes when the first connect has succeeded or failed. */
  Mono<Void> firstAttempt() {
    return attempted.asMono();
  }

  @Override
  public Mono<Health> health() {
    return endpoint()
        .map(engine -> Health.up().withDetail("transport", engine.transport()))
        .onErrorResume(error -> Mono.just(Health.down().withDetail("problem", problem)))
        .map(health -> health.withDetail("address", address).build());
  }

  private void up(Endpoint connected) {
    log.info("Connected to the engine at {} over {}", address, connected.transport());
    endpoint = connected;
    attempted.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
  }

  private void down(String cause) {
    boolean news = endpoint != null || !cause.equals(problem);
    problem = cause;
    endpoint = null;
    if (news) {
      log.warn("No engine at {}, will keep trying: {}", address, cause);
    }
    attempted.emitEmpty(Sinks.EmitFailureHandler.FAIL_FAST);
  }
}
