package io.penstock.spring;

import static org.awaitility.Awaitility.await;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.call.Caller;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Mono;

/** What the tests share: an application with the starter and an {@code echo} route, and waiting. */
final class Applications {
  static final Duration DEADLINE = Duration.ofSeconds(60);
  static final String LISTEN = "penstock.server.address=127.0.0.1:0";
  static final ApplicationContextRunner STARTER =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  PenstockAutoConfiguration.class, PenstockObservabilityAutoConfiguration.class))
          .withBean(
              "echo",
              NodeCustomizer.class,
              () -> node -> node.onRequest("echo", (peer, bytes) -> Mono.just(bytes)));

  private Applications() {}

  static String address(ApplicationContext context) {
    return context.getEnvironment().getRequiredProperty("local.penstock.server.address");
  }

  static String call(Caller caller, String route, String text) {
    return get(caller.request(route, text, Encoder.utf8(), Decoder.utf8()));
  }

  static <T> T get(Mono<T> result) {
    return result.block(DEADLINE);
  }

  static void until(BooleanSupplier condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(DEADLINE).until(condition::getAsBoolean);
  }
}
