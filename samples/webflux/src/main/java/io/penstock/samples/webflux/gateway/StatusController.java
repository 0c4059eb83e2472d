package io.penstock.samples.webflux.gateway;

import io.penstock.samples.webflux.protocol.EngineStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The engine's counters. The gateway's own are in Actuator. */
@RestController
final class StatusController {
  private final EngineConnection connection;

  StatusController(EngineConnection connection) {
    this.connection = connection;
  }

  @GetMapping("/status")
  Mono<EngineStatus> status() {
    return connection.endpoint().flatMap(engine -> EngineStatus.GET.call(engine, ""));
  }
}
