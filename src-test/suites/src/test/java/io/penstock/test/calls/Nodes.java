package io.penstock.test.calls;

import static io.penstock.test.harness.Waits.await;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.reactivestreams.Publisher;

/** The nodes of one test, all in this JVM. */
final class Nodes implements AutoCloseable {
  private final List<Node> nodes = new CopyOnWriteArrayList<>();

  /** A node that listens. */
  record Server(Node node, String address) {}

  Node start(Settings settings) {
    Node.Builder builder = Node.builder().connectTimeout(Scale.TIMEOUT).drainTimeout(Scale.TIMEOUT);
    settings.applyTo(builder);
    Node node = builder.build();
    nodes.add(node);
    return node;
  }

  Server serve(Settings settings) {
    return serve("127.0.0.1:0", settings);
  }

  Server serve(String address, Settings settings) {
    Node node = start(settings);
    return new Server(node, await(node.listen(address)).address());
  }

  Endpoint connect(Settings caller, Settings server) {
    return await(start(caller).connect(serve(server).address()));
  }

  static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  static PenstockException failureOf(Publisher<?> call) {
    return (PenstockException) Probe.on(call).awaitError();
  }

  @Override
  public void close() {
    nodes.forEach(Node::close);
    Probe.assertNoViolations();
  }
}
