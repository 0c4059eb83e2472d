package example;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import java.time.Duration;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Uses each kind of publisher once on each transport, and prints what came back. */
public final class Adopter {
  public static void main(String[] args) {
    for (String transport : args) {
      try (Node server = serve();
          Node client = Node.builder().transports(transport).build()) {
        Listener listener = server.listen("127.0.0.1:0").block();
        Endpoint near = client.connect(listener.address()).block();
        Endpoint far = listener.accept().blockFirst();
        Region region = server.allocate(4096, RegionOption.countWrites());
        RemoteRegion remote = near.attach(region.key()).block();
        Flux<byte[]> source = Flux.range(0, 1000).map(i -> new byte[1000]);
        Flux<Operation> adds = Flux.range(0, 10).map(i -> Operation.fetchAdd(remote, 8, 2));

        Flux<Object> results =
            Flux.concat(
                Mono.just(near.transport()),
                far.receive(1).take(1000).count().delaySubscription(Duration.ofMillis(1), far.scheduler())
                    .zipWith(near.send(1, source).thenReturn(0), (count, sent) -> count),
                near.stream("endless", new byte[3]).take(500).count(),
                near.channel("echo", source).count(),
                near.request("absent", new byte[0]).cast(Object.class)
                    .onErrorResume(PenstockException.class, e -> Mono.just(e.reason())),
                remote.put(0, new byte[] {42}).then(remote.get(0, 1)).map(bytes -> bytes[0]),
                near.submit(adds).map(Completion::value).last(),
                region.remoteWrites().filter(total -> total == 11).next());
        System.out.println(results.collectList().block(Duration.ofMinutes(1)));
        near.closeGracefully().block();
      }
    }
  }

  private static Node serve() {
    return Node.builder()
        .onStream("endless", (peer, bytes) -> Mono.just(bytes).repeat())
        .onChannel("echo", (peer, incoming) -> incoming)
        .build();
  }
}
