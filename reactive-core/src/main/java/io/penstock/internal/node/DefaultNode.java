package io.penstock.internal.node;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.NodeStats;
import io.penstock.PenstockException;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.TransportInfo;
import io.penstock.internal.budget.HeapGuard;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.EndpointOwner;
import io.penstock.internal.endpoint.EndpointSettings;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.handshake.Candidates;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.RegionTable;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.spi.Domain;
import io.penstock.spi.os.Entropy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Mono;

/** The one implementation of {@link Node}. */
public final class DefaultNode implements Node, EndpointOwner {
  private final NodeSettings settings;
  private final Handshake.Identity identity;
  private final LoopGroup loops;
  private final RegionTable regions;
  private final NodeMemory memory;
  private final Registry registry;
  private final TerminalSignal stopped;
  private final AtomicBoolean closed = new AtomicBoolean();

  DefaultNode(NodeSettings settings) {
    this.settings = settings;
    // Seeding reads a file, which no progress thread should be the first to do.
    Entropy.nextLong();
    identity =
        new Handshake.Identity(
            settings.endpoint().connectionLimits(),
            settings.secret(),
            new Candidates(settings.transports(), settings.transport()));
    try {
      loops = new LoopGroup(settings.threads(), settings.idle());
    } catch (RuntimeException e) {
      identity.candidates().close();
      throw e;
    }
    stopped = new TerminalSignal(loops.first());
    regions = new RegionTable(loops.first());
    memory = settings.newMemory(HeapGuard.JVM);
    registry = new Registry(settings.maxEndpoints());
  }

  public NodeSettings settings() {
    return settings;
  }

  /** Returns the progress thread whose turn it is to take something new. */
  public ProgressLoop nextLoop() {
    return loops.next();
  }

  /** Returns a transport's domain, or throws why it has none. */
  public Domain domain(String transport) {
    return identity.candidates().domain(transport);
  }

  /**
   * Runs a task, on any thread, when the node closes, unless the returned one ran before.
   *
   * @throws PenstockException if the node is closed
   */
  public Runnable own(Runnable close) {
    return registry.own(close);
  }

  Handshake.Identity identity() {
    return identity;
  }

  Registry registry() {
    return registry;
  }

  long connectDeadline(ProgressLoop loop) {
    return loop.nanoTime() + settings.connectTimeout().toNanos();
  }

  /** Makes a link an endpoint of this node, or closes it and throws. */
  Connection open(ProgressLoop loop, HandshakeResult peer) {
    Connection connection = new Connection(this, loop, peer);
    connection.start();
    try {
      registry.add(connection);
    } catch (PenstockException e) {
      connection.endpoint().close();
      throw e;
    }
    return connection;
  }

  @Override
  public Mono<Listener> listen(String address) {
    requireNonNull(address, "address");
    return Publishers.mono(
        subscriber -> new ListenSubscription(this, loops.first(), subscriber, address).open(false));
  }

  @Override
  public Mono<Endpoint> connect(String address) {
    requireNonNull(address, "address");
    return Publishers.mono(
        subscriber -> new ConnectSubscription(this, loops.next(), subscriber, address).open(false));
  }

  @Override
  public Region allocate(long size, RegionOption... options) {
    return regions.allocate(size, options);
  }

  @Override
  public Region register(ByteBuffer direct, RegionOption... options) {
    return regions.register(direct, options);
  }

  @Override
  public List<TransportInfo> transports() {
    return List.copyOf(identity.candidates().all());
  }

  @Override
  public NodeStats stats() {
    return registry.snapshot(regions, memory);
  }

  @Override
  public Mono<Void> onClose() {
    return stopped.await();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.create(
        sink -> {
          // Once begun, it goes on even if the subscriber leaves.
          Mono.when(registry.close().stream().map(Endpoint::closeGracefully).toList())
              .subscribe(
                  null,
                  sink::error,
                  () -> {
                    close();
                    onClose().subscribe(null, sink::error, sink::success);
                  });
        });
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      registry.close().forEach(Endpoint::close);
      regions.close();
      loops.stop(
          () -> {
            identity.candidates().close();
            stopped.open(null);
          });
    }
  }

  @Override
  public Node node() {
    return this;
  }

  @Override
  public EndpointSettings endpointSettings() {
    return settings.endpoint();
  }

  @Override
  public RegionTable regions() {
    return regions;
  }

  @Override
  public NodeMemory memory() {
    return memory;
  }

  @Override
  public void onEnded(Connection connection) {
    registry.remove(connection);
  }
}
