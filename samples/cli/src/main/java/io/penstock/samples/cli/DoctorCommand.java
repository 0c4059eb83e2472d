package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.TransportInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Tries each transport against a peer, and says what works, or why not. */
@Command(
    name = "doctor",
    description = "Check each transport against `penstock perf listen`.",
    footer = NodeOptions.SECRET_HELP)
final class DoctorCommand implements Callable<Integer> {
  private static final Path HUGE_PAGES = Path.of("/sys/kernel/mm/transparent_hugepage/enabled");
  private static final Duration DEFAULT_PATIENCE = Duration.ofSeconds(10);

  private enum Verdict {
    WORKS,
    UNAVAILABLE,
    BROKEN
  }

  @Parameters(paramLabel = "ADDRESS", description = "host:port or unix:/path")
  String address = "";

  @Mixin NodeOptions options = new NodeOptions();
  @Mixin Dialer dialer = new Dialer();

  @Override
  public Integer call() throws InterruptedException {
    List<Verdict> verdicts = new ArrayList<>();
    try (Node node = options.builder().build()) {
      for (TransportInfo transport : node.transports()) {
        verdicts.add(examine(transport));
      }
    }
    if (verdicts.contains(Verdict.BROKEN)) {
      throw new Failure("a transport connected, and then failed a check");
    }
    if (!verdicts.contains(Verdict.WORKS)) {
      throw new Failure("no transport reaches " + address.strip());
    }
    if (verdicts.contains(Verdict.UNAVAILABLE) && !options.transports.isEmpty()) {
      throw new Failure("a transport that --transport names is not available");
    }
    return 0;
  }

  private Verdict examine(TransportInfo transport) throws InterruptedException {
    Optional<String> problem = transport.problem();
    if (problem.isPresent()) {
      return unavailable(transport, problem.get());
    }
    try (Node node = options.builder().transports(transport.name()).build()) {
      Endpoint endpoint;
      try {
        endpoint = dialer.connect(node, address);
      } catch (PenstockException e) {
        // A wrong address or secret is the same for every transport.
        if (e.reason() != Reason.TRANSPORT_UNAVAILABLE) {
          throw e;
        }
        return unavailable(
            transport, e.getMessage().replaceFirst("^.*?no transport works\\. \\w+: ", ""));
      }
      Checkup checkup =
          new Checkup(endpoint, Objects.requireNonNullElse(options.timeout, DEFAULT_PATIENCE));
      List<String> findings = checkup.run();
      print(transport.name() + (checkup.passed() ? ": works" : ": FAILED"));
      findings.forEach(line -> print("  " + line));
      advice(transport, endpoint).forEach(line -> print("  note: " + line));
      printPorts(transport);
      endpoint.closeGracefully().onErrorComplete().block();
      return checkup.passed() ? Verdict.WORKS : Verdict.BROKEN;
    }
  }

  private static Verdict unavailable(TransportInfo transport, String why) {
    print(transport.name() + ": not available: " + why);
    printPorts(transport);
    return Verdict.UNAVAILABLE;
  }

  /** Names this host's RDMA ports and their MTUs, which a report needs. */
  private static void printPorts(TransportInfo transport) {
    transport
        .details()
        .forEach(
            (label, value) -> {
              if (label.matches(".* (port \\d+|protocol)")) {
                print("  " + label + ": " + value);
              }
            });
  }

  /** Returns what makes a transport that works slower, or smaller, than it could be. */
  private static List<String> advice(TransportInfo transport, Endpoint endpoint) {
    List<String> notes = new ArrayList<>();
    if (!transport.name().equals("tcp")) {
      endpoint
          .capabilities()
          .relayReason(Kind.PUT)
          .ifPresent(why -> notes.add("put and get are relayed: " + why));
    }
    if (transport.name().equals("cma") && !hasHugePages()) {
      notes.add(
          "transparent huge pages are off, which slows large puts and gets; write madvise to "
              + HUGE_PAGES);
    }
    String limit = transport.details().getOrDefault("locked-memory limit", "unlimited");
    if (!limit.equals("unlimited")) {
      notes.add(
          "endpoints and regions must fit the locked-memory limit of "
              + limit
              + "; raise it with `ulimit -l`, or `--ulimit memlock=-1` under Docker");
    }
    return notes;
  }

  private static boolean hasHugePages() {
    try {
      return !Files.readString(HUGE_PAGES).contains("[never]");
    } catch (IOException kernelHasNone) {
      return false;
    }
  }

  /** A cause may hold the peer's text, which must not steer the terminal. */
  private static void print(String line) {
    Terminal.print(NodeOptions.inOwnTerms(line).replaceAll("\\p{Cc}", "?"));
  }
}
