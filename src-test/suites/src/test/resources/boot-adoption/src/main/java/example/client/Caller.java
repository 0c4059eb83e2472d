package example.client;

import java.net.URI;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.messaging.handler.annotation.Payload;
import org.springframework.messaging.rsocket.RSocketRequester;
import org.springframework.messaging.rsocket.service.RSocketExchange;
import org.springframework.messaging.rsocket.service.RSocketServiceProxyFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Calls the service, through a requester and through a declared interface. */
@SpringBootApplication
public class Caller {
  record Person(String name) {}

  interface Greetings {
    @RSocketExchange("greet")
    Mono<String> greet(@Payload Person person);
  }

  public static void main(String[] args) {
    URI address = URI.create(args[0]);
    try (var context = SpringApplication.run(Caller.class)) {
      RSocketRequester requester =
          context.getBean(RSocketRequester.Builder.class).tcp(address.getHost(), address.getPort());
      Greetings greetings =
          RSocketServiceProxyFactory.builder(requester).build().createClient(Greetings.class);
      System.out.printf(
          "answers: %s; %s; %d%nserved on: %s%n",
          greetings.greet(new Person("Ada")).block(),
          requester.route("count").retrieveFlux(Integer.class).take(3).collectList().block(),
          requester
              .route("mirror")
              .data(Flux.just(new byte[1 << 20]), byte[].class)
              .retrieveFlux(byte[].class)
              .blockLast()
              .length,
          requester.route("thread").retrieveMono(String.class).block());
    }
  }
}
