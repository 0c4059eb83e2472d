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
import io.penstock.call.Client;
import io.penstock.internal.budget.HeapGuard;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.client.ClientHost;
import io.penstock.internal.client.DefaultClient;
import io.penstock.internal.client.Instance;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.endpoint.EndpointOwner;
import io.penstock.internal.endpoint.EndpointSettings;
import io.penstock.internal.handshake.Candidates;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.handshake.Secret;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.RegionTable;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.internal.wire.Introduction;
import io.penstock.spi.Domain;
import io.penstock.spi.PortHost;
import io.penstock.spi.os.Entropy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** The one implementation of {@link Node}. */
public final class DefaultNode implements Node, EndpointOwner, PortHost {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultNode.class);

  static {
    EagerClasses.initialize();
  }

  private final NodeSettings settings;
  private final NodeWorkers workers = new NodeWorkers();
  private final Handshake.Local local;
  private final LoopGroup loops;
  private final RegionTable regions;
  private final NodeMemory memory;
  private final Registry registry;
  private final LongAdder unplacedCalls = new LongAdder();
  private final TerminalSignal stopped;
  private final AtomicBoolean draining = new AtomicBoolean();
  private final AtomicBoolean closed = new AtomicBoolean();

  /** What its graceful close cut or left. */
  private volatile @Nullable PenstockException loss;

  DefaultNode(NodeSettings settings) {
    this.settings = settings;
    // Seeding reads a file, which no progress thread should be the first to do.
    Entropy.nextLong();
    memory = settings.newMemory(HeapGuard.JVM);
    local =
        new Handshake.Local(
            settings.endpoint().connectionLimits(),
            memory,
            settings.trust(),
            new Candidates(settings.transports(), settings.transport(), settings.trust()),
            workers.tls,
            Introduction.ofNewNode(settings.name()));
    try {
      loops = new LoopGroup(settings, this::onBroken);
    } catch (RuntimeException e) {
      local.candidates().close();
      throw e;
    }
    stopped = new TerminalSignal(loops.first());
    regions = new RegionTable(loops.first());
    registry = new Registry(settings.maxEndpoints());
    loops.startHosted();
  }

  NodeSettings settings() {
    return settings;
  }

  @Override
  public PortSettings newPortSettings() {
    Secret secret = settings.secret();
    return new PortSettings(
        secret == null ? null : secret.newMac(),
        settings.trust().insecure(),
        settings.trust().hasCertificates(),
        settings.endpoint().connectionLimits().window(),
        settings.endpoint().queues().maxPendingOperations(),
        settings.endpoint().queues().maxPendingBytes(),
        settings.connectTimeout().toNanos());
  }

  @Override
  public ProgressLoop nextLoop() {
    return loops.next();
  }

  @Override
  public Domain domain(String transport) {
    return local.candidates().domain(transport);
  }

  @Override
  public Runnable own(Runnable close) {
    return registry.own(close);
  }

  Handshake.Local local() {
    return local;
  }

  NodeWorkers workers() {
    return workers;
  }

  Registry registry() {
    return registry;
  }

  long connectDeadline(ProgressLoop loop) {
    return loop.nanoTime() + settings.connectTimeout().toNanos();
  }

  /** Starts a connection as an endpoint of this node, or closes it and throws. */
  void open(ProgressLoop loop, Connection connection) {
    connection.start();
    try {
      if (registry.add(connection)) {
        connection.endpoint().refuseCalls(loop.nanoTime()).subscribe();
      }
    } catch (PenstockException e) {
      connection.endpoint().close();
      throw e;
    }
  }

  @Override
  public Mono<Listener> listen(String address) {
    requireNonNull(address, "address");
    return Publishers.mono(
        subscriber -> new ListenSubscription(this, loops.first(), subscriber, address).open(false));
  }

  @Override
  public Mono<Endpoint> connect(String address) {
    return connect(new Instance(requireNonNull(address, "address")));
  }

  private Mono<Endpoint> connect(Instance instance) {
    return Publishers.mono(
        subscriber ->
            new ConnectSubscription(this, loops.forConnect(), subscriber, instance).open(false));
  }

  @Override
  public Client client(String... addresses) {
    if (addresses.length == 0) {
      throw new PenstockException(
          PenstockException.Reason.INVALID_ARGUMENT,
          "a client needs an address; give it one or more");
    }
    List<String> fixed = List.of(addresses);
    fixed.forEach(Addresses::parse);
    return client(Mono.just(fixed));
  }

  @Override
  public Client client(Publisher<? extends Collection<String>> addresses) {
    return DefaultClient.start(
        new ClientHost(
            this::connect,
            workers.resolver,
            settings.endpoint().queues(),
            settings.connectTimeout(),
            unplacedCalls),
        loops.first(),
        loops::hosting,
        this::own,
        requireNonNull(addresses, "addresses"));
  }

  @Override
  public List<Endpoint> endpoints() {
    return registry.connections().stream().<Endpoint>map(Connection::endpoint).toList();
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
  public Region map(Path file, RegionOption... options) {
    return regions.map(file, options);
  }

  @Override
  public List<TransportInfo> transports() {
    return List.copyOf(local.candidates().all());
  }

  @Override
  public NodeStats stats() {
    return registry.snapshot(regions, memory, unplacedCalls.sum());
  }

  @Override
  public long maxPendingBytes() {
    return settings.endpoint().queues().maxPendingBytes();
  }

  @Override
  public Mono<Void> onClose() {
    return stopped.await();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.defer(
        () -> {
          if (!draining.getAndSet(true)) {
            drain();
          }
          return onClose().then(Mono.defer(() -> Errors.orEmpty(loss)));
        });
  }

  /** Once begun, this goes on even if the subscriber leaves. */
  private void drain() {
    Drain.begin(
            this,
            true,
            registry.drain(),
            registry.listeners(),
            registry::close,
            registry::endedWithMessages)
        .doOnError(error -> loss = Errors.ofLibrary("the graceful close failed", error))
        .onErrorComplete()
        .doOnTerminate(this::close)
        .subscribe();
  }

  ProgressLoop firstLoop() {
    return loops.first();
  }

  @Override
  public boolean isClosed() {
    return closed.get();
  }

  private void onBroken(Throwable error) {
    PenstockException cause =
        Errors.ofLibrary("the node has closed, because a progress thread cannot go on", error);
    close(cause);
    LOG.error("{}", cause.getMessage(), error);
  }

  @Override
  public void close() {
    close(null);
  }

  private void close(@Nullable PenstockException cause) {
    if (!closed.getAndSet(true)) {
      registry.close().forEach(each -> each.endpoint().close());
      regions.close();
      workers.close();
      loops.stop(
          () -> {
            local.candidates().close();
            stopped.open(cause);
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
