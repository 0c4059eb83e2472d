package example.server;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.messaging.handler.annotation.MessageMapping;
import org.springframework.stereotype.Controller;
import reactor.core.publisher.Flux;

/** An RSocket service that knows nothing of its transport. */
@SpringBootApplication
@Controller
public class Service {
  public static void main(String[] args) {
    SpringApplication.run(Service.class, args);
  }

  record Person(String name) {}

  @MessageMapping("greet")
  String greet(Person person) {
    return "Hello, " + person.name();
  }

  @MessageMapping("count")
  Flux<Integer> count() {
    return Flux.range(1, Integer.MAX_VALUE - 1);
  }

  @MessageMapping("mirror")
  Flux<byte[]> mirror(Flux<byte[]> blocks) {
    return blocks;
  }

  @MessageMapping("thread")
  String thread() {
    return Thread.currentThread().getName();
  }
}
