package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoopGroup;
import io.penstock.Node;
import io.penstock.rsocket.PenstockClientTransport;
import io.penstock.rsocket.PenstockServerTransport;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.frame.decoder.PayloadDecoder;
import io.rsocket.transport.ClientTransport;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.transport.netty.server.TcpServerTransport;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.netty.tcp.TcpClient;

/** What carries RSocket: Netty's TCP, or Penstock. All else is the same on both. */
final class RSocketCarrier implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  private final @Nullable Node node;
  private final UnaryOperator<TcpClient> settings;
  private final Disposable.Composite opened = Disposables.composite();

  private RSocketCarrier(@Nullable Node node, UnaryOperator<TcpClient> settings) {
    this.node = node;
    this.settings = settings;
  }

  static RSocketCarrier netty() {
    return new RSocketCarrier(null, UnaryOperator.identity());
  }

  /** Returns a carrier that connects on a program's own loops. */
  static RSocketCarrier netty(EventLoopGroup loops) {
    return new RSocketCarrier(null, client -> client.runOn(loops));
  }

  static RSocketCarrier penstock(Site site) {
    return new RSocketCarrier(
        Node.builder().transports(site.transport()).build(), UnaryOperator.identity());
  }

  /** Starts a server, and returns what {@link #connect} needs. */
  String bind(SocketAcceptor acceptor) {
    RSocketServer server = RSocketServer.create(acceptor).payloadDecoder(PayloadDecoder.ZERO_COPY);
    if (node != null) {
      return keep(server.bindNow(PenstockServerTransport.create(node, HOST + ":0"))).address();
    }
    return Integer.toString(
        keep(server.bindNow(TcpServerTransport.create(HOST, 0))).address().getPort());
  }

  RSocket connect(String address) {
    ClientTransport transport =
        node != null
            ? PenstockClientTransport.create(node, address)
            : TcpClientTransport.create(
                settings.apply(TcpClient.create().host(HOST).port(Integer.parseInt(address))));
    RSocketConnector connector = RSocketConnector.create().payloadDecoder(PayloadDecoder.ZERO_COPY);
    return keep(requireNonNull(connector.connect(transport).block()));
  }

  private <T extends Disposable> T keep(T resource) {
    opened.add(resource);
    return resource;
  }

  @Override
  public void close() {
    if (node != null) {
      // Before the server is disposed, which would cut the client's close short.
      node.closeGracefully().block();
    }
    opened.dispose();
  }
}
