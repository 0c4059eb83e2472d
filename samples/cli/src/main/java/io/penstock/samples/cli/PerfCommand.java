package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** Measures latency and bandwidth between two hosts or processes. */
@Command(
    name = "perf",
    description = "Measure latency and bandwidth over a range of sizes.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {PerfCommand.Listen.class, PerfCommand.Run.class})
final class PerfCommand {
  private PerfCommand() {}

  @Command(
      name = "listen",
      description = "Serve `penstock perf run` and `penstock doctor` until Ctrl-C.",
      footer = NodeOptions.SECRET_HELP)
  static final class Listen implements Callable<Integer> {
    @Parameters(paramLabel = "ADDRESS", description = "host:port (port 0 picks one) or unix:/path")
    String address = "";

    @Option(names = "--once", description = "Exit when the first client has gone.")
    boolean once;

    @Mixin NodeOptions options = new NodeOptions();

    @Override
    public Integer call() {
      PerfServer server = new PerfServer();
      try (Node node = server.addRoutes(options.listeningBuilder()).build()) {
        Listener listener = Listeners.open(node, address);
        for (Endpoint client :
            server.serve(listener).take(once ? 1 : Long.MAX_VALUE).toIterable()) {
          Terminal.status("served a client over " + client.transport());
        }
      }
      return 0;
    }
  }

  @Command(
      name = "run",
      description = "Measure against `penstock perf listen`.",
      footer = NodeOptions.SECRET_HELP)
  static final class Run implements Callable<Integer> {
    private static final String ROW = "%9s %10s %10s %12s %11s %11s %11s";

    @Parameters(paramLabel = "ADDRESS", description = "host:port or unix:/path")
    String address = "";

    @Option(
        names = "--sizes",
        paramLabel = "SIZE",
        split = ",",
        converter = Size.class,
        defaultValue = "8,64,512,4K,32K,256K,1M",
        description = "From 1 to 64M. Default: ${DEFAULT-VALUE}.")
    List<Integer> sizes = new ArrayList<>();

    @Option(
        names = "--time",
        paramLabel = "SECONDS",
        description = "How long to measure each figure. Default: 0.5.")
    Duration time = Duration.ofMillis(500);

    @Mixin NodeOptions options = new NodeOptions();
    @Mixin Dialer dialer = new Dialer();

    @Override
    public Integer call() throws InterruptedException {
      try (Node node = options.builder().build()) {
        Endpoint endpoint = dialer.connect(node, address);
        Terminal.status("measuring over " + endpoint.transport());
        // The first pass only gives the compiler its turn.
        measure(endpoint, sizes.get(0));
        Terminal.print(
            String.format(
                ROW, "size", "rtt p50 us", "rtt p99 us", "messages/s", "messages", "put", "get"));
        for (int size : sizes) {
          Terminal.print(measure(endpoint, size));
        }
        endpoint.closeGracefully().onErrorComplete().block();
      }
      return 0;
    }

    private String measure(Endpoint endpoint, int size) {
      try (PerfClient client = new PerfClient(endpoint, size, time)) {
        PerfClient.Latency latency = client.roundTrip();
        double messages = client.messageRate();
        return String.format(
            ROW,
            Units.size(size),
            Units.micros(latency.medianNanos()),
            Units.micros(latency.p99Nanos()),
            Units.count(messages),
            Units.bandwidth(messages * size),
            Units.bandwidth(client.putRate() * size),
            Units.bandwidth(client.getRate() * size));
      }
    }
  }

  static final class Size implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      long size = Units.parseSize(text);
      if (size < 1 || size > PerfServer.MAX_BYTES) {
        throw new TypeConversionException(
            "'" + text + "' is not from 1 B to " + Units.size(PerfServer.MAX_BYTES));
      }
      return (int) size;
    }
  }
}
