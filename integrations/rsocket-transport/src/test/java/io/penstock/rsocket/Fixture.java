package io.penstock.rsocket;

import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBufAllocator;
import io.penstock.Node;
import io.rsocket.DuplexConnection;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.frame.decoder.PayloadDecoder;
import io.rsocket.test.LeaksTrackingByteBufAllocator;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;

/** Two nodes with RSocket between them. Closing fails if a buffer was not released. */
final class Fixture implements AutoCloseable {
  static final Duration DEADLINE = Duration.ofSeconds(60);

  final LeaksTrackingByteBufAllocator allocator =
      LeaksTrackingByteBufAllocator.instrument(ByteBufAllocator.DEFAULT, DEADLINE, "transport");
  final Node serverNode;
  final Node clientNode;

  Fixture(String transport) {
    this(transport, builder -> {});
  }

  /** A drain that waited for its time-out would miss the deadline. */
  Fixture(String transport, Consumer<Node.Builder> settings) {
    Node.Builder builder =
        Node.builder().transports(transport).drainTimeout(Duration.ofMinutes(10));
    settings.accept(builder);
    serverNode = builder.build();
    clientNode = builder.build();
  }

  PenstockServerTransport serverTransport() {
    return PenstockServerTransport.create(serverNode, "127.0.0.1:0").allocator(allocator);
  }

  PenstockClientTransport clientTransport(String address) {
    return PenstockClientTransport.create(clientNode, address).allocator(allocator);
  }

  PenstockServer serve(SocketAcceptor acceptor) {
    return get(
        RSocketServer.create(acceptor)
            .payloadDecoder(PayloadDecoder.ZERO_COPY)
            .bind(serverTransport()));
  }

  RSocket connect(PenstockServer server) {
    return get(RSocketConnector.connectWith(clientTransport(server.address())));
  }

  /** Returns the client's and the server's end of a connection that RSocket does not read. */
  List<DuplexConnection> bareConnection() {
    CompletableFuture<DuplexConnection> accepted = new CompletableFuture<>();
    PenstockServer server =
        get(
            serverTransport()
                .start(connection -> Mono.fromRunnable(() -> accepted.complete(connection))));
    return List.of(
        get(clientTransport(server.address()).connect()), get(Mono.fromFuture(accepted)));
  }

  static <T> T get(Mono<T> result) {
    return result.block(DEADLINE);
  }

  static void until(BooleanSupplier condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(DEADLINE).until(condition::getAsBoolean);
  }

  @Override
  public void close() {
    clientNode.close();
    serverNode.close();
    allocator.assertHasNoLeaks();
  }
}
