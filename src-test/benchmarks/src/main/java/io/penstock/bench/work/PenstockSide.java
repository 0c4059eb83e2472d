package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.Operation;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** What all of Penstock's workloads share: a node, one endpoint, and the tally of a round. */
abstract class PenstockSide implements Side {
  static final int DATA = 1;
  private static final int RECEIPT = 2;

  final Node node;
  final Tally tally = new Tally();
  Endpoint endpoint;
  private final Site site;
  private long nativeCallsBefore;
  private volatile @Nullable Throwable failure;

  @SuppressWarnings("NullAway.Init") // use() sets the endpoint, before the first round.
  private PenstockSide(Site site, UnaryOperator<Node.Builder> routes) {
    this.site = site;
    node = routes.apply(builder(site)).build();
  }

  /** Returns a builder with the default settings, but for those that a site needs. */
  static Node.Builder builder(Site site) {
    Node.Builder builder = Node.builder();
    if (!site.transport().equals("cma")) {
      builder = builder.transports(site.transport());
    }
    if (!site.secret().isEmpty()) {
      builder = builder.secret(site.secret().getBytes(StandardCharsets.UTF_8));
    }
    if (site.hasTls()) {
      builder = builder.tls(SelfSigned.of(site).context());
    }
    if (site.transport().equals("verbs")) {
      builder = builder.plaintext();
    }
    if (site.transport().equals("verbs") && Runtime.getRuntime().availableProcessors() == 1) {
      // On the guest's one CPU, a spinning thread only keeps its peer from running.
      builder = builder.idle(IdlePolicy.NEVER_SPIN);
      // Emulated and interpreted, a handshake can take longer than the default allows.
      builder = builder.connectTimeout(Duration.ofMinutes(2));
    }
    return builder;
  }

  final void use(Endpoint connected) {
    requireSite(connected, site);
    endpoint = connected;
  }

  /** Throws unless an endpoint has the transport and the security that a site names. */
  static void requireSite(Endpoint connected, Site site) {
    if (!connected.transport().equals(site.transport())) {
      throw new IllegalStateException(
          "connected over " + connected.transport() + " in place of " + site.transport());
    }
    if (site.hasTls() && connected.peer().certificates().isEmpty()) {
      throw new IllegalStateException("the peer showed no certificate");
    }
  }

  /** Keeps the error of a standing subscription for {@link #check}. */
  final void fail(Throwable cause) {
    failure = cause;
  }

  @Override
  public void prepare(Round round) {
    tally.reset(round);
    nativeCallsBefore = endpoint.stats().nativeCalls();
  }

  @Override
  public Map<Metric, Double> check(Round round) {
    if (failure != null) {
      throw new IllegalStateException("a subscription failed: " + failure, failure);
    }
    verify(round);
    Map<Metric, Double> metrics = new EnumMap<>(Metric.class);
    long nativeCalls = endpoint.stats().nativeCalls() - nativeCallsBefore;
    metrics.put(Metric.NATIVE_CALLS, (double) nativeCalls / round.count());
    return metrics;
  }

  /** Throws if what this side received is wrong. */
  abstract void verify(Round round);

  @Override
  public void close() {
    node.close();
  }

  abstract static class Listening extends PenstockSide implements Side.Server {
    final Listener listener;

    Listening(Site site) {
      this(site, UnaryOperator.identity());
    }

    Listening(Site site, UnaryOperator<Node.Builder> routes) {
      super(site, routes);
      listener = requireNonNull(node.listen(site.host() + ":0").block());
    }

    @Override
    public String address() {
      return listener.address();
    }

    @Override
    public void accept() {
      use(requireNonNull(listener.accept().blockFirst()));
      serve();
    }

    /** Starts the subscriptions that last through all rounds. */
    void serve() {}

    /** Tells the client that its whole round has been consumed. */
    final void sendReceipt() {
      endpoint.send(RECEIPT, new byte[0]).subscribe(null, this::fail);
    }
  }

  abstract static class Connecting extends PenstockSide {
    Connecting(Site site, String address) {
      super(site, UnaryOperator.identity());
      use(requireNonNull(node.connect(address).block()));
    }

    /** Subscribes on the endpoint's own thread, and waits for the end. */
    final void await(Mono<?> work) {
      work.subscribeOn(endpoint.scheduler()).block();
    }

    final Mono<byte[]> receipt() {
      return endpoint.receive(RECEIPT).next().single();
    }

    /** Runs operations through {@code submit}, and tallies their completions. */
    final Mono<Void> submit(Operation[] operations, long count) {
      return Mono.create(
          end ->
              endpoint
                  .submit(Sources.cycle(operations, count))
                  .subscribe(this::count, end::error, end::success));
    }

    private void count(Completion completion) {
      if (!completion.isSuccess()) {
        throw completion.error();
      }
      tally.add(true);
    }
  }
}
