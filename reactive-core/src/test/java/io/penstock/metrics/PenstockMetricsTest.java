package io.penstock.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;

@Timeout(60)
class PenstockMetricsTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final Node server =
      Node.builder().transports("tcp").onStream("quiet", (peer, bytes) -> Flux.never()).build();
  private final Node client = Node.builder().transports("tcp").build();
  private Endpoint near;
  private Endpoint far;

  @BeforeEach
  void connect() {
    new PenstockMetrics(server, Tags.of("node", "server")).bindTo(registry);
    new PenstockMetrics(client, Tags.of("node", "client")).bindTo(registry);
    Listener listener = server.listen("127.0.0.1:0").block();
    near = client.connect(listener.address()).block();
    far = listener.accept().blockFirst();
  }

  @AfterEach
  void close() {
    client.close();
    server.close();
  }

  @Test
  void countsMessagesAndKeepsThemAfterTheEndpointCloses() {
    near.send(1, Flux.just(new byte[10], new byte[20], new byte[30])).block();
    far.receive(1).take(3).blockLast();
    expect(1, "client", "endpoints", "transport", "tcp");

    near.closeGracefully().block();

    expect(0, "client", "endpoints", "transport", "tcp");
    expect(3, "client", "messages", "direction", "sent");
    expect(0, "client", "messages", "direction", "received");
    expect(3, "server", "messages", "direction", "received");
    expect(60, "client", "bytes", "kind", "send");
    expect(60, "server", "bytes", "kind", "receive");
  }

  @Test
  void followsRegionsAndOneSidedOperations() {
    Region region = server.allocate(4096);
    RemoteRegion remote = near.attach(region.key()).block();
    remote.put(0, new byte[100]).then(remote.put(0, new byte[11])).then(remote.get(0, 7)).block();

    expect(1, "server", "regions");
    expect(4096, "server", "memory.registered");
    expect(2, "client", "operations", "kind", "put");
    expect(1, "client", "operations", "kind", "get");
    expect(111, "client", "bytes", "kind", "put");

    region.close();
    expect(0, "server", "memory.registered");
  }

  @Test
  void showsBackpressureAndOpenStreams() {
    Disposable stream = near.stream("quiet", new byte[0]).subscribe();
    expect(1, "server", "streams");
    stream.dispose();
    expect(0, "server", "streams");

    byte[] overHalfTheWindow = new byte[near.capabilities().window() / 2 + 1];
    near.send(1, overHalfTheWindow).block();
    Disposable blocked = near.send(1, overHalfTheWindow).subscribe();
    expect(1, "client", "pending.depth");
    expect(overHalfTheWindow.length + 32, "server", "memory.held");
    assertThat(read("client", "no.resource")).isPositive();
    blocked.dispose();
    expect(0, "client", "pending.depth");
  }

  /** Waits for a value, since counters read off the progress thread may trail. */
  private void expect(double value, String node, String name, String... tags) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
    while (read(node, name, tags) != value && System.nanoTime() < deadline) {
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(read(node, name, tags)).as("%s of the %s", name, node).isEqualTo(value);
  }

  private double read(String node, String name, String... tags) {
    return registry
        .get("penstock." + name)
        .tag("node", node)
        .tags(tags)
        .meter()
        .measure()
        .iterator()
        .next()
        .getValue();
  }
}
