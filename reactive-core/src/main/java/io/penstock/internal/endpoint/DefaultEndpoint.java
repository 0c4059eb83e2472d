package io.penstock.internal.endpoint;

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
import io.penstock.call.Caller;
import io.penstock.call.Lane;
import io.penstock.call.Metadata;
import io.penstock.internal.call.CallTable;
import io.penstock.internal.call.DefaultLane;
import io.penstock.internal.call.EndpointCaller;
import io.penstock.internal.call.Requester;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.rma.RemoteRegions;
import io.penstock.internal.send.CreditedLane;
import io.penstock.internal.send.DefaultOperation;
import io.penstock.internal.send.DefaultPendingQueue;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.SendLanes;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.Frame;
import io.penstock.security.PeerIdentity;
import java.util.ArrayList;
import java.util.List;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** The face of a {@link Connection} that any thread may use. */
final class DefaultEndpoint implements ManagedEndpoint {
  private static final ByteArrayCodec BYTES = ByteArrayCodec.INSTANCE;

  private final Connection connection;
  private final EndpointOwner owner;
  private final HandshakeResult peer;
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final SendPublishers publishers;
  private final SendLanes sendLanes;
  private final ReceiveLanes receiveLanes;
  private final Caller caller;
  private final CallTable calls;
  private final RemoteRegions remoteRegions;
  private final DefaultPendingQueue pending;
  private final Pings pings;
  private final DrainNotice notice;
  private final GracefulClose closing;
  private final Capabilities capabilities;

  DefaultEndpoint(
      Connection connection,
      EndpointOwner owner,
      HandshakeResult peer,
      ProgressLoop loop,
      Handoff handoff,
      SendPublishers publishers,
      SendLanes sendLanes,
      ReceiveLanes receiveLanes,
      Requester requester,
      CallTable calls,
      RemoteRegions remoteRegions,
      DefaultPendingQueue pending,
      Pings pings,
      DrainNotice notice,
      GracefulClose closing) {
    this.connection = connection;
    this.owner = owner;
    this.peer = peer;
    this.loop = loop;
    this.handoff = handoff;
    this.publishers = publishers;
    this.sendLanes = sendLanes;
    this.receiveLanes = receiveLanes;
    caller =
        new EndpointCaller(
            this, requester, owner.endpointSettings().calls().outgoing(), EncodedMetadata.EMPTY);
    this.calls = calls;
    this.remoteRegions = remoteRegions;
    this.pending = pending;
    this.pings = pings;
    this.notice = notice;
    this.closing = closing;
    capabilities = new DefaultCapabilities(peer);
  }

  @Override
  public Mono<Void> send(int id, byte[] message) {
    return publishers.post(DefaultOperation.send(id, message));
  }

  @Override
  public Mono<Void> send(int id, Slice... gather) {
    return publishers.post(DefaultOperation.send(id, gather));
  }

  @Override
  public Mono<Void> send(int id, Publisher<byte[]> messages) {
    return send(id, messages, BYTES);
  }

  @Override
  public <T> Mono<Void> send(int id, Publisher<? extends T> messages, Encoder<? super T> encoder) {
    return publishers.<T>send(() -> sendLanes.ofId(id), messages, encoder);
  }

  @Override
  public Flux<byte[]> receive(int id) {
    return receive(id, BYTES);
  }

  @Override
  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    return receiveLanes.receive(id, decoder);
  }

  @Override
  public Mono<Long> receiveInto(int id, Slice... scatter) {
    return receiveLanes.receiveInto(id, new SliceList(scatter));
  }

  @Override
  public Mono<Long> nextLength(int id) {
    return receiveLanes.nextLength(id);
  }

  @Override
  public <I, O> Mono<O> request(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return caller.request(route, message, encoder, decoder);
  }

  @Override
  public <I, O> Flux<O> stream(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return caller.stream(route, message, encoder, decoder);
  }

  @Override
  public <I, O> Flux<O> channel(
      String route,
      Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    return caller.<I, O>channel(route, messages, encoder, decoder);
  }

  @Override
  public Caller withMetadata(Metadata metadata) {
    return caller.withMetadata(metadata);
  }

  @Override
  public Mono<RemoteRegion> attach(long key) {
    return remoteRegions.attach(key);
  }

  @Override
  public Flux<Completion> submit(Publisher<? extends Operation> operations) {
    return publishers.submit(operations);
  }

  @Override
  public Status tryPost(Operation operation) {
    return pending.tryPost(operation);
  }

  @Override
  public Flux<Completion> completions() {
    return pending.completions();
  }

  @Override
  public PendingQueue pending() {
    return pending;
  }

  @Override
  public Mono<Void> flush() {
    return publishers.flush();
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
  public Capabilities capabilities() {
    return capabilities;
  }

  @Override
  public Stats stats() {
    return connection.traffic();
  }

  @Override
  public List<Lane> lanes() {
    ConnectionLimits limits = peer.connectionLimits();
    List<Lane> lanes = new ArrayList<>();
    for (int id = 0; id < Frame.FIRST_STREAM; id++) {
      CreditedLane out = sendLanes.peek(id);
      ReceiveLane in = receiveLanes.peek(id);
      if (out != null || in != null) {
        lanes.add(DefaultLane.ofId(id, limits.window(), out, in));
      }
    }
    lanes.addAll(calls.lanes(limits.streamWindow()));
    return List.copyOf(lanes);
  }

  @Override
  public Scheduler scheduler() {
    return loop.scheduler();
  }

  @Override
  public Mono<Void> onClose() {
    return connection.onClose().onErrorMap(PenstockException.class, Errors::copy);
  }

  @Override
  public Mono<Void> onDraining() {
    return notice.onDraining();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return closeAfter(closing::begin);
  }

  @Override
  public Mono<Void> closeBy(long deadlineNanos) {
    return closeAfter(() -> closing.begin(deadlineNanos));
  }

  private Mono<Void> closeAfter(Runnable begin) {
    return Mono.defer(
        () -> {
          handoff.run(begin);
          return connection.onClose().onErrorComplete();
        });
  }

  @Override
  public Mono<Void> refuseCalls(long deadlineNanos) {
    return closing.refuseCalls(deadlineNanos);
  }

  @Override
  public boolean takesCalls() {
    return !notice.isHeard() && !connection.isRefusing();
  }

  @Override
  public Mono<Void> onRetired() {
    return notice.onRetired();
  }

  @Override
  public void ping(Runnable onAnswer) {
    handoff.run(() -> pings.probe(onAnswer));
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
        + "]";
  }
}
