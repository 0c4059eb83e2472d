package io.penstock.samples.webflux.gateway;

import io.penstock.samples.webflux.common.Shutdown;
import io.penstock.samples.webflux.protocol.Tick;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebInputException;
import reactor.core.publisher.Flux;

/** Server-sent events. Each client's demand, and its leaving, reach its own source. */
@RestController
final class TickController {
  private static final int MAX_RATE = 1_000_000;

  private final EngineConnection connection;
  private final Shutdown shutdown;

  TickController(EngineConnection connection, Shutdown shutdown) {
    this.connection = connection;
    this.shutdown = shutdown;
  }

  @GetMapping(path = "/ticks", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
  Flux<Tick> ticks(@RequestParam(defaultValue = "100") int rate, ServerWebExchange exchange) {
    if (rate < 1 || rate > MAX_RATE) {
      throw new ServerWebInputException("rate must be from 1 to " + MAX_RATE + ", not " + rate);
    }
    if (HttpMethod.HEAD.equals(exchange.getRequest().getMethod())) {
      return connection.endpoint().thenMany(Flux.empty());
    }
    ClientSocket.keepBufferSmall(exchange.getResponse());
    return connection
        .endpoint()
        .flatMapMany(engine -> engine.stream(Tick.ROUTE, rate, Tick.RATE_ENCODER, Tick.DECODER))
        .transform(shutdown::ends);
  }
}
