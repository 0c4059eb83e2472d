package io.penstock.samples.webflux.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

/**
 * Writes server-sent events from plain arrays. Spring's own writer fills pooled buffers ahead of
 * the socket, and those leak when a stalled client leaves.
 */
@Component
final class EventStreams {
  private final JsonMapper json;
  private final Shutdown shutdown;

  EventStreams(JsonMapper json, Shutdown shutdown) {
    this.json = json;
    this.shutdown = shutdown;
  }

  /** Answers with an event for each value. A failure before the first still sets the status. */
  Mono<Void> write(ServerWebExchange exchange, Flux<?> values) {
    ServerHttpResponse response = exchange.getResponse();
    response.getHeaders().setContentType(MediaType.TEXT_EVENT_STREAM);
    if (HttpMethod.HEAD.equals(exchange.getRequest().getMethod())) {
      return values.next().then();
    }
    ClientSocket.keepBufferSmall(response);
    return response.writeAndFlushWith(
        shutdown
            .ends(values)
            .map(value -> ("data:" + json.writeValueAsString(value) + "\n\n").getBytes(UTF_8))
            .map(event -> Mono.just(response.bufferFactory().wrap(event))));
  }
}
