package io.penstock.samples.cli;

import io.penstock.Listener;
import io.penstock.Node;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The demo's second JVM. It prints its address, and ends with its standard input. */
@Command(name = DemoPeerCommand.NAME, hidden = true)
final class DemoPeerCommand implements Callable<Integer> {
  static final String NAME = "demo-peer";

  @Mixin NodeOptions options = new NodeOptions();

  @Override
  public Integer call() throws IOException {
    PerfServer server = new PerfServer();
    Node.Builder builder =
        server
            .addRoutes(options.builder())
            .onRequest(
                PacedConsumer.PACE_ROUTE, Longs.DECODER, Longs.ENCODER, new PacedConsumer()::pace);
    try (Node node = builder.build()) {
      Listener listener = node.listen("127.0.0.1:0").blockOptional().orElseThrow();
      server.serve(listener).onErrorComplete().subscribe();
      Terminal.print(listener.address());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
    return 0;
  }
}
