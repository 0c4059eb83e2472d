package io.penstock.samples.webflux.gateway;

import io.penstock.call.Client;
import io.penstock.samples.webflux.protocol.EngineStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The engine's counters. The gateway's own are in Actuator. */
@RestController
final class StatusController {
  private final Client engine;

  StatusController(Client engine) {
    this.engine = engine;
  }

  @GetMapping("/status")
  Mono<EngineStatus> status() {
    return EngineStatus.GET.call(engine, "");
  }
}
