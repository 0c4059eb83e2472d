package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@link Messages} beside 100 idle endpoints, each of which has carried 10 MiB both ways. */
final class Crowd {
  private static final int ENDPOINTS = 100;
  private static final int ECHO = 3;
  private static final int CHUNK = 4096;
  private static final int CHUNKS = (10 << 20) / CHUNK;

  private Crowd() {}

  /** Returns the resident set, in which the pre-touched heap is constant, plus the live heap. */
  private static long footprint() {
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
        if (line.startsWith("VmRSS:")) {
          return heap + 1024 * Long.parseLong(line.replaceAll("\\D", ""));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    throw new IllegalStateException("/proc/self/status has no VmRSS");
  }

  static final class Receiver extends Messages.Receiver {
    private long before;
    private @Nullable Double resident;

    Receiver(Site site) {
      super(site);
    }

    @Override
    void serve() {
      super.serve();
      before = footprint();
      listener
          .accept()
          .flatMap(peer -> peer.send(ECHO, peer.receive(ECHO).take(CHUNKS)), ENDPOINTS)
          .subscribe(null, this::fail);
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      Map<Metric, Double> metrics = super.check(round);
      if (resident == null) {
        resident = (double) (footprint() - before) / ENDPOINTS;
      }
      metrics.put(Metric.RESIDENT, resident);
      return metrics;
    }
  }

  static final class Sender extends Messages.Sender {
    private final double resident;

    /** With {@code stay} false, closes each endpoint after its 10 MiB: same history, no crowd. */
    Sender(Site site, String address, boolean stay) {
      super(site, address);
      long before = footprint();
      byte[] chunk = new byte[CHUNK];
      new Random(1).nextBytes(chunk);
      for (int i = 0; i < ENDPOINTS; i++) {
        Endpoint peer = requireNonNull(node.connect(address).block());
        carry(peer, chunk);
        if (!stay) {
          peer.closeGracefully().block();
        }
      }
      resident = (double) (footprint() - before) / ENDPOINTS;
    }

    private static void carry(Endpoint peer, byte[] chunk) {
      Mono<Long> echoed =
          peer.receive(ECHO).take(CHUNKS).filter(b -> Arrays.equals(b, chunk)).count();
      Mono<Void> sent = peer.send(ECHO, Sources.cycle(new byte[][] {chunk}, CHUNKS));
      if (requireNonNull(Flux.merge(echoed, sent.cast(Long.class)).blockLast()) != CHUNKS) {
        throw new IllegalStateException("wrong content on an endpoint that was to go idle");
      }
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      Map<Metric, Double> metrics = super.check(round);
      metrics.put(Metric.RESIDENT, resident);
      return metrics;
    }
  }
}
