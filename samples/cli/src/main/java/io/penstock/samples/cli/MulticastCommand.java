package io.penstock.samples.cli;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.verbs.Datagram;
import io.penstock.verbs.DatagramStats;
import io.penstock.verbs.MulticastReceiver;
import io.penstock.verbs.MulticastSender;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Carries lines of text to a multicast group, as bytes, whatever their encoding. */
@Command(
    name = "multicast",
    description = "Send lines of text to an RDMA multicast group, or receive them.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {MulticastCommand.Send.class, MulticastCommand.Receive.class})
final class MulticastCommand {
  private static final int LINES = 0;
  private static final String SECRET_HELP =
      "%nSet "
          + NodeOptions.SECRET_VARIABLE
          + " to the same text for all members, or pass --insecure.";

  private MulticastCommand() {}

  /** What both commands are told. */
  static final class Membership {
    @Parameters(paramLabel = "GROUP", description = "A multicast address, such as 239.1.2.3.")
    String group = "";

    @Option(
        names = "--bind",
        paramLabel = "ADDRESS",
        required = true,
        description = "This host's IP address on the RDMA network.")
    String address = "";
  }

  @Command(
      name = "send",
      description = "Send each line of standard input as one message.",
      footer = SECRET_HELP)
  static final class Send implements Callable<Integer> {
    @Mixin Membership member = new Membership();
    @Mixin NodeOptions options = new NodeOptions();

    private final InputStream input = new BufferedInputStream(System.in);
    private long count;

    @Override
    public Integer call() {
      try (Node node = options.builder().build();
          MulticastSender sender =
              MulticastSender.join(node, member.group, member.address)
                  .blockOptional()
                  .orElseThrow()) {
        Terminal.status("sending to " + member.group + " from " + sender.address());
        int limit = sender.maxMessageSize();
        for (byte[] line = readLine(limit); line != null; line = readLine(limit)) {
          sender.send(LINES, line).block();
          count++;
        }
        Terminal.status("sent " + count + " lines");
      } catch (IOException e) {
        throw Failure.cannot("read standard input", e);
      }
      return 0;
    }

    /** Returns the next line without its line feed, or null at the end. */
    private byte @Nullable [] readLine(int limit) throws IOException {
      ByteArrayOutputStream line = new ByteArrayOutputStream();
      for (int next = input.read(); next != '\n'; next = input.read()) {
        if (next < 0) {
          return line.size() == 0 ? null : line.toByteArray();
        }
        if (line.size() == limit) {
          throw new Failure(
              "line "
                  + (count + 1)
                  + " is longer than the "
                  + limit
                  + " bytes that a message holds; the lines before it were sent. Split it, as with `fold -b -w "
                  + limit
                  + "`");
        }
        line.write(next);
      }
      return line.toByteArray();
    }
  }

  @Command(
      name = "receive",
      description = "Write each message as a line to standard output, and report loss.",
      footer = SECRET_HELP)
  static final class Receive implements Callable<Integer> {
    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);

    @Mixin Membership member = new Membership();
    @Mixin NodeOptions options = new NodeOptions();

    @Option(
        names = "--count",
        paramLabel = "LINES",
        description = "Exit after this many. Default: run until Ctrl-C.")
    long count = Long.MAX_VALUE;

    private String lastReport = "";

    @Override
    public Integer call() {
      if (count < 1) {
        throw new PenstockException(
            Reason.INVALID_ARGUMENT, "--count must be at least 1, not " + count);
      }
      OutputStream output = new FileOutputStream(FileDescriptor.out);
      try (Node node = options.builder().build();
          MulticastReceiver receiver =
              MulticastReceiver.join(node, member.group, member.address)
                  .blockOptional()
                  .orElseThrow()) {
        Terminal.status("joined " + member.group);
        Disposable reports =
            Flux.interval(REPORT_INTERVAL)
                .onBackpressureDrop()
                .concatMap(tick -> receiver.stats())
                .publishOn(Schedulers.boundedElastic(), 1)
                .subscribe(this::report);
        for (Datagram datagram : receiver.receive(LINES).take(count).toIterable()) {
          byte[] line = Arrays.copyOf(datagram.message(), datagram.message().length + 1);
          line[line.length - 1] = '\n';
          output.write(line);
        }
        reports.dispose();
        report(receiver.stats().blockOptional().orElseThrow());
      } catch (IOException e) {
        throw Failure.cannot("write standard output", e);
      }
      return 0;
    }

    private synchronized void report(DatagramStats stats) {
      List<String> troubles = new ArrayList<>();
      if (stats.dropped() + stats.missing() > 0) {
        troubles.add(
            "lost so far: "
                + stats.missing()
                + " on the way, "
                + stats.dropped()
                + " while the output was slow");
      }
      if (stats.unauthenticated() > 0) {
        troubles.add(
            "ignored "
                + stats.unauthenticated()
                + " from senders with another "
                + NodeOptions.SECRET_VARIABLE);
      }
      String text = String.join("; ", troubles);
      if (!text.isEmpty() && !text.equals(lastReport)) {
        Terminal.status(text);
      }
      lastReport = text;
    }
  }
}
