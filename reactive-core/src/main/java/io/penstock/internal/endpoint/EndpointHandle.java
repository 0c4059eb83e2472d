package io.penstock.internal.endpoint;

import io.penstock.Capabilities;
import io.penstock.Completion;
import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.Operation;
import io.penstock.PendingQueue;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.Stats;
import io.penstock.Status;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Lifetime;
import io.penstock.internal.flow.Op;
import io.penstock.internal.flow.Single;
import io.penstock.internal.flow.SourcePump;
import io.penstock.internal.flow.Submission;
import io.penstock.internal.memory.ArrayCodec;
import io.penstock.internal.memory.Gather;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** The face of a {@link Connection} that any thread may use. */
final class EndpointHandle implements Endpoint {
  private static final ArrayCodec BYTES = ArrayCodec.INSTANCE;

  private final Connection connection;
  private final Flow flow;
  private final Capabilities capabilities;

  EndpointHandle(Connection connection) {
    this.connection = connection;
    flow = connection.flow;
    capabilities = new PeerCapabilities(connection.peer);
  }

  @Override
  public Mono<Void> send(int id, byte[] message) {
    return Single.run(flow, Op.send(id, message));
  }

  @Override
  public Mono<Void> send(int id, Slice... gather) {
    return Single.run(flow, Op.send(id, gather));
  }

  @Override
  public Mono<Void> send(int id, Publisher<byte[]> messages) {
    return send(id, messages, BYTES);
  }

  @Override
  public <T> Mono<Void> send(int id, Publisher<? extends T> messages, Encoder<? super T> encoder) {
    return SourcePump.<T>send(flow, () -> connection.messaging.lane(id), messages, encoder);
  }

  @Override
  public Flux<byte[]> receive(int id) {
    return receive(id, BYTES);
  }

  @Override
  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    return connection.messaging.receive(id, decoder);
  }

  @Override
  public Mono<Long> receiveInto(int id, Slice... scatter) {
    return connection.messaging.receiveInto(id, new Gather(scatter));
  }

  @Override
  public Mono<byte[]> request(String route, byte[] message) {
    return request(route, message, BYTES, BYTES);
  }

  @Override
  public <I, O> Mono<O> request(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return connection.streams.request(route, message, encoder, decoder);
  }

  @Override
  public Flux<byte[]> stream(String route, byte[] message) {
    return stream(route, message, BYTES, BYTES);
  }

  @Override
  public <I, O> Flux<O> stream(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return connection.streams.stream(route, message, encoder, decoder);
  }

  @Override
  public Flux<byte[]> channel(String route, Publisher<byte[]> messages) {
    return channel(route, messages, BYTES, BYTES);
  }

  @Override
  public <I, O> Flux<O> channel(
      String route,
      Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    return connection.streams.<I, O>channel(route, messages, encoder, decoder);
  }

  @Override
  public Mono<RemoteRegion> attach(long key) {
    return connection.attachments.attach(key);
  }

  @Override
  public Flux<Completion> submit(Publisher<? extends Operation> operations) {
    return Submission.of(flow, operations);
  }

  @Override
  public Status tryPost(Operation operation) {
    return connection.queues.tryPost(operation);
  }

  @Override
  public Flux<Completion> completions() {
    return connection.queues.completions();
  }

  @Override
  public PendingQueue pending() {
    return connection.queues;
  }

  @Override
  public Mono<Void> flush() {
    return flow.barriers().flush();
  }

  @Override
  public Node node() {
    return connection.host.node();
  }

  @Override
  public String transport() {
    return connection.peer.transport();
  }

  @Override
  public String remoteAddress() {
    return connection.peer.address();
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
  public Scheduler scheduler() {
    return connection.loop.scheduler();
  }

  @Override
  public Mono<Void> onClose() {
    return connection.closed.await().onErrorMap(PenstockException.class, Lifetime::copy);
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.defer(
        () -> {
          if (flow.isDirect()) {
            connection.closing.begin();
          } else {
            connection.loop.enqueue(connection.closing::begin);
          }
          return connection.closed.await().onErrorComplete();
        });
  }

  @Override
  public void close() {
    PenstockException cause =
        new PenstockException(Reason.CLOSED, "the endpoint was closed; connect again for new work");
    flow.lifetime().refuse(cause);
    connection.loop.enqueue(() -> connection.end(Connection.Manner.ABORTED, cause));
  }

  @Override
  public String toString() {
    return "Endpoint["
        + transport()
        + (connection.peer.connector() ? " to " : " from ")
        + connection.peer.address()
        + "]";
  }
}
