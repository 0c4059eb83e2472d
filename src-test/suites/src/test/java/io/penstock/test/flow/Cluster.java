package io.penstock.test.flow;

import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.GIB;
import static io.penstock.test.harness.Scale.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.Node;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Settings;
import io.penstock.test.simulation.BareHost;
import io.penstock.test.simulation.QuietPoller;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Nodes with their real settings, on links that take one flight each way. The test moves the clock,
 * so round trips are counted exactly.
 */
final class Cluster {
  private static final Duration FLIGHT = Duration.ofMillis(5);
  private static final long FAST = 64 * MIB;

  /** What a link of 20 MB/s carries in a flight. */
  static final long SLOW = 100_000;

  /** A node on one thread. */
  final class Host {
    final ProgressLoop loop =
        new ProgressLoop(new QuietPoller(), IdlePolicy.NEVER_SPIN, () -> nanos);
    BareHost bare;

    /** Whether its process is paused. */
    boolean stopped;

    long heldBytes() {
      return bare.memory().heldBytes();
    }

    /** Returns what it would announce to a new peer. */
    private ConnectionLimits greet() {
      ConnectionLimits usual = bare.endpointSettings().connectionLimits();
      int credit = bare.memory().beginHandshake(usual.window());
      bare.memory().endHandshake();
      return usual.withFirstCredit(credit);
    }

    long reservedBytes() {
      return bare.memory().reservedBytes();
    }
  }

  /** The two ends of a connection. */
  record Ends(Endpoint client, Endpoint server) {}

  private final List<Host> hosts = new ArrayList<>();
  private final Map<DelayedLink, Host> links = new LinkedHashMap<>();
  private long nanos;
  private Runnable afterFlight = () -> {};

  /** Starts a node with a budget that is never short. */
  Host host() {
    return host(builder -> {});
  }

  Host host(Settings settings) {
    return host(settings, Long.MAX_VALUE);
  }

  Host host(Settings settings, long heapLimit) {
    Node.Builder builder =
        Node.builder()
            .receiveMemory(GIB)
            .livenessTimeout(Duration.ofHours(1))
            .onRequest("echo", (from, message) -> Mono.just(message))
            .onRequest("length", (from, message) -> Mono.just(numbered(message.length, 8)))
            .onStream(
                "items",
                (from, message) ->
                    Flux.just(new byte[ByteBuffer.wrap(message).getInt(Long.BYTES)])
                        .repeat(ByteBuffer.wrap(message).getLong() - 1));
    settings.applyTo(builder);
    Host host = new Host();
    host.bare = BareHost.of(builder, host.loop, heapLimit);
    hosts.add(host);
    return host;
  }

  Ends connect(Host client, Host server) {
    return connect(client, server, FAST);
  }

  Ends connect(Host client, Host server, long bytesPerFlight) {
    DelayedLink there = new DelayedLink(bytesPerFlight);
    DelayedLink back = new DelayedLink(bytesPerFlight);
    there.peer = back;
    back.peer = there;
    ConnectionLimits ofClient = client.greet();
    ConnectionLimits ofServer = server.greet();
    return new Ends(
        open(
            client,
            new HandshakeResult(
                there, "delayed", ofClient, ofServer, true, "a host", "here", "", null)),
        open(
            server,
            new HandshakeResult(
                back, "delayed", ofServer, ofClient, false, "a host", "here", "", null)));
  }

  private Endpoint open(Host own, HandshakeResult handshake) {
    Connection connection = new Connection(own.bare, own.loop, handshake);
    // At once, as a node does, so that the next greeting counts this peer.
    connection.start();
    links.put((DelayedLink) handshake.link(), own);
    return connection.endpoint();
  }

  /** Runs a check after every flight from now on. */
  void always(Runnable check) {
    afterFlight = check;
  }

  /** Lets time pass within a callback, as the program's own work does. */
  void compute(Duration time) {
    nanos += time.toNanos();
  }

  private void rest() {
    for (Host host : hosts) {
      for (int rounds = 0; !host.stopped && !host.loop.runOnce(); rounds++) {
        assertThat(rounds).as("rounds until a loop would sleep").isLessThan(1_000_000);
      }
    }
  }

  private void fly(Duration time) {
    rest();
    nanos += time.toNanos();
    links.forEach(
        (link, host) -> {
          if (!links.get(link.peer).stopped) {
            link.land();
          }
          host.loop.enqueue(link::wake);
        });
    rest();
    afterFlight.run();
  }

  void roundTrips(int count) {
    for (int i = 0; i < 2 * count; i++) {
      fly(FLIGHT);
    }
  }

  /** Lets time pass, in flights of a quarter of a second. */
  void pass(Duration time) {
    for (long i = 0; i < time.toMillis() / 250; i++) {
      fly(Duration.ofMillis(250));
    }
  }

  /**
   * Returns how many round trips pass until a condition holds. It gives up before any time-out
   * could help.
   */
  int roundTripsUntil(BooleanSupplier condition) {
    int flights = 0;
    for (rest(); !condition.getAsBoolean(); fly(FLIGHT)) {
      assertThat(++flights).as("flights").isLessThan(1900);
    }
    return (flights + 1) / 2;
  }

  /** Subscribes, and returns how many round trips pass until the publisher completes. */
  int roundTripsOf(Publisher<?> work) {
    Probe<Void> probe = Probe.on(Flux.from(work).then());
    int trips = roundTripsUntil(probe::hasEnded);
    probe.awaitComplete();
    return trips;
  }
}
