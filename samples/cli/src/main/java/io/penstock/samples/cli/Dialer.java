package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.time.Duration;
import picocli.CommandLine.Option;

/** Connects to a peer that may not be listening yet. */
final class Dialer {
  private static final long RETRY_MILLIS = 100;
  private static final long SILENT_NANOS = 1_000_000_000;

  @Option(
      names = "--wait",
      paramLabel = "SECONDS",
      description = "How long to keep trying while nobody listens. Default: 10.")
  Duration patience = Duration.ofSeconds(10);

  Endpoint connect(Node node, String address) throws InterruptedException {
    long start = System.nanoTime();
    boolean told = false;
    while (true) {
      try {
        Endpoint endpoint = node.connect(address).blockOptional().orElseThrow();
        if (!endpoint.transport().equals("tcp")) {
          endpoint
              .capabilities()
              .relayReason(Kind.PUT)
              .ifPresent(
                  why -> Terminal.status("puts are relayed: " + NodeOptions.inOwnTerms(why)));
        }
        return endpoint;
      } catch (PenstockException e) {
        if (e.reason() != Reason.CONNECT_FAILED
            || System.nanoTime() - start >= patience.toNanos()) {
          throw e;
        }
        if (!told && System.nanoTime() - start >= SILENT_NANOS) {
          Terminal.status("waiting for a listener on " + address.strip());
          told = true;
        }
        Thread.sleep(RETRY_MILLIS);
      }
    }
  }
}
