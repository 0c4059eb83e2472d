package io.penstock.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.penstock.Capabilities;
import io.penstock.Completion;
import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.PendingQueue;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.Stats;
import io.penstock.Status;
import io.penstock.call.Lane;
import io.penstock.internal.call.CallOptions;
import io.penstock.internal.call.DefaultLane;
import io.penstock.internal.call.EndpointCaller;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.send.IdLane;
import io.penstock.internal.source.SubmitSubscriber;
import io.penstock.internal.wire.Frame;
import io.penstock.security.PeerIdentity;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** The face of a {@link Connection} that any thread may use. */
final class DefaultEndpoint extends EndpointCaller implements ManagedEndpoint {
  private static final ByteArrayCodec BYTES = ByteArrayCodec.INSTANCE;

  private final Connection connection;
  private final EndpointOwner owner;
  private final HandshakeResult peer;
  private final EndpointParts parts;

  private final Capabilities capabilities;

  DefaultEndpoint(Connection connection, EndpointOwner owner, HandshakeResult peer) {
    super(connection.parts.calls, owner.endpointSettings().calls().outgoing(), CallOptions.NONE);
    this.connection = connection;
    this.owner = owner;
    this.peer = peer;
    parts = connection.parts;

    capabilities = new DefaultCapabilities(peer);
  }

  @Override
  public Mono<Void> send(int id, byte[] message) {
    return parts.sender.mono(parts.sendLanes, DefaultOperation.send(id, message));
  }

  @Override
  public Mono<Void> send(int id, Slice... gather) {
    return parts.sender.mono(parts.sendLanes, DefaultOperation.send(id, gather));
  }

  @Override
  public Mono<Void> send(int id, Publisher<byte[]> messages) {
    return send(id, messages, BYTES);
  }

  @Override
  public <T> Mono<Void> send(int id, Publisher<? extends T> messages, Encoder<? super T> encoder) {
    return parts.sendLanes.<T>send(id, messages, encoder);
  }

  @Override
  public Flux<byte[]> receive(int id) {
    return receive(id, BYTES);
  }

  @Override
  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    return parts.receiveLanes.receive(id, decoder);
  }

  @Override
  public Mono<Long> receiveInto(int id, Slice... scatter) {
    return parts.receiveLanes.receiveInto(id, new SliceList(scatter));
  }

  @Override
  public Mono<Long> nextLength(int id) {
    return parts.receiveLanes.nextLength(id);
  }

  @Override
  public Mono<RemoteRegion> attach(long key) {
    return parts.remoteRegions.attach(key);
  }

  @Override
  public Flux<Completion> submit(Publisher<? extends Operation> operations) {
    requireNonNull(operations, "operations");
    return Publishers.flux(
        subscriber ->
            new SubmitSubscriber(parts.sender, parts.router, operations, subscriber).open());
  }

  @Override
  public Status tryPost(Operation operation) {
    return parts.pending.tryPost(operation);
  }

  @Override
  public Flux<Completion> completions() {
    return parts.pending.completions();
  }

  @Override
  public PendingQueue pending() {
    return parts.pending;
  }

  @Override
  public Mono<Void> flush() {
    return parts.sender.mono(parts.router, DefaultOperation.flush());
  }

  @Override
  public Node node() {
    return owner.node();
  }

  @Override
  public PeerIdentity peer() {
    return peer.identity();
  }

  @Override
  public String transport() {
    return peer.transport();
  }

  @Override
  public String remoteAddress() {
    return peer.address();
  }

  @Override
  public SocketAddress remoteSocketAddress() {
    return Addresses.ofLiteral(peer.identity().address());
  }

  @Override
  public SocketAddress localSocketAddress() {
    return Addresses.ofLiteral(peer.localAddress());
  }

  @Override
  public Capabilities capabilities() {
    return capabilities;
  }

  @Override
  public Stats stats() {
    return connection.traffic();
  }

  @Override
  public List<Lane> lanes() {
    List<Lane> lanes = new ArrayList<>();
    for (int id = 0; id < Frame.FIRST_CALL; id++) {
      IdLane out = parts.sendLanes.peek(id);
      ReceiveLane in = parts.receiveLanes.peek(id);
      if (out != null || in != null) {
        lanes.add(DefaultLane.ofId(id, peer.peerLimits().idCredit(), out, in, parts.context.loans));
      }
    }
    lanes.addAll(parts.calls.lanes());
    return List.copyOf(lanes);
  }

  @Override
  public EndpointContext context() {
    return parts.context;
  }

  @Override
  public Scheduler scheduler() {
    return parts.context.loop.scheduler();
  }

  @Override
  public Mono<Void> onClose() {
    return connection.onClose();
  }

  @Override
  public Mono<Void> onDraining() {
    return parts.notice.onDraining();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.defer(
        () -> {
          long deadline = connection.closing.deadline();
          return Errors.inTurn(
              closeBy(deadline),
              Mono.defer(
                  () ->
                      LastReaders.await(
                          owner, parts.context.loop, List.of(connection), () -> false, deadline)));
        });
  }

  @Override
  public Mono<Void> closeBy(long deadlineNanos) {
    return Mono.defer(
        () -> {
          parts.context.run(() -> connection.closing.begin(deadlineNanos));
          return connection
              .onClose()
              .onErrorComplete()
              .then(Mono.defer(() -> Errors.orEmpty(connection.closing.loss())));
        });
  }

  @Override
  public Mono<Void> refuseCalls(long deadlineNanos) {
    return connection.closing.refuseCalls(deadlineNanos);
  }

  @Override
  public boolean takesCalls() {
    return !parts.notice.isHeard() && !parts.context.lifecycle.isRefusing();
  }

  @Override
  public Mono<Void> onRetired() {
    return parts.notice.onRetired();
  }

  @Override
  public void ping(Runnable onAnswer) {
    parts.context.run(() -> parts.pings.probe(onAnswer));
  }

  @Override
  public void close() {
    connection.abort(
        new PenstockException(
            Reason.CLOSED, "the endpoint was closed; connect again for new work"));
  }

  @Override
  public String toString() {
    return "Endpoint["
        + transport()
        + (peer.connector() ? " to " : " from ")
        + peer.address()
        + (peer.identity() instanceof DefaultPeerIdentity known && known.name().isPresent()
            ? ", " + known.introduction()
            : "")
        + "]";
  }
}
