package io.penstock.samples.webflux.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.stereotype.Component;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.reactive.socket.CloseStatus;
import org.springframework.web.reactive.socket.WebSocketMessage;
import org.springframework.web.reactive.socket.WebSocketSession;
import org.springframework.web.reactive.socket.server.WebSocketService;
import org.springframework.web.reactive.socket.server.support.HandshakeWebSocketService;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/**
 * Writes events to a WebSocket, for the page. A browser allows a site only six HTTP connections in
 * all its windows, so six event streams would leave none for anything else.
 */
@Component
final class EventSockets {
  /** A socket closes with this plus the HTTP status that an event stream would have failed with. */
  private static final int CLOSE_CODE_BASE = 4000;

  private final WebSocketService handshakes = new HandshakeWebSocketService();
  private final JsonMapper json;
  private final Shutdown shutdown;

  EventSockets(JsonMapper json, Shutdown shutdown) {
    this.json = json;
    this.shutdown = shutdown;
  }

  /** Sends a message for each value. The values end only if the engine stops. */
  Mono<Void> write(ServerWebExchange exchange, Flux<?> values) {
    if (CorsUtils.isCorsRequest(exchange.getRequest())) {
      throw new ResponseStatusException(
          HttpStatus.FORBIDDEN, "only this gateway's page may connect");
    }
    return handshakes.handleRequest(exchange, session -> write(session, values));
  }

  private Mono<Void> write(WebSocketSession session, Flux<?> values) {
    AtomicReference<CloseStatus> end = new AtomicReference<>(CloseStatus.GOING_AWAY);
    // Cached, so never cancelled: that would close the socket at once, without a code.
    // It never fails, since takeUntilOther cancels the values only if it completes.
    Mono<Void> left = session.receive().then().onErrorComplete().cache();
    Flux<WebSocketMessage> messages =
        values
            .doOnComplete(() -> end.set(closeStatus(HttpStatus.SERVICE_UNAVAILABLE)))
            .doOnError(error -> end.set(closeStatus(ErrorResponses.status(error))))
            .onErrorComplete()
            .transform(shutdown::ends)
            .takeUntilOther(left)
            .map(
                value ->
                    session.bufferFactory().wrap(json.writeValueAsString(value).getBytes(UTF_8)))
            .map(text -> new WebSocketMessage(WebSocketMessage.Type.TEXT, text));
    return session.send(messages).then(Mono.defer(() -> session.close(requireNonNull(end.get()))));
  }

  private static CloseStatus closeStatus(HttpStatusCode status) {
    return new CloseStatus(CLOSE_CODE_BASE + status.value());
  }
}
