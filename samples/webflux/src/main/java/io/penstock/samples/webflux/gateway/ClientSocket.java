package io.penstock.samples.webflux.gateway;

import io.netty.channel.ChannelOption;
import io.netty.handler.timeout.WriteTimeoutHandler;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerResponse;

/** What WebFlux has no words for: the connection under a response. */
final class ClientSocket {
  private static final int EVENT_BUFFER_BYTES = 16 << 10;

  private ClientSocket() {}

  /** Keeps the kernel from taking megabytes of events for a slow client, which would hide it. */
  static void keepBufferSmall(ServerHttpResponse response) {
    netty(response)
        .withConnection(
            client ->
                client.channel().config().setOption(ChannelOption.SO_SNDBUF, EVENT_BUFFER_BYTES));
  }

  /**
   * Writes a body, and asks for each chunk once the last is in the socket. {@code writeWith} and
   * {@code writeAndFlushWith} ask for up to 128 ahead, which is megabytes for each stalled client.
   */
  static Mono<Void> writeInTurn(ServerHttpResponse response, Flux<byte[]> body) {
    HttpServerResponse netty = netty(response);
    return response
        .setComplete() // Hands status and headers to Reactor Netty, and sends nothing yet.
        .then(Mono.defer(() -> netty.sendHeaders().then()))
        .thenMany(body)
        // Reactor Netty takes a source that it knows to have one value for the whole body.
        .concatMap(chunk -> netty.sendByteArray(Flux.just(chunk).hide()))
        .then();
  }

  /** Drops the client if one write of this response takes longer than a time-out. */
  static void dropIfStalled(ServerHttpResponse response, Duration timeout) {
    netty(response)
        .withConnection(
            client ->
                client.addHandlerFirst(
                    new WriteTimeoutHandler(timeout.toMillis(), TimeUnit.MILLISECONDS)));
  }

  /**
   * Closes the connection, the only way to tell a client that a body it is reading is cut short.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing could be done about a failed close.
  static void drop(ServerHttpResponse response) {
    netty(response).withConnection(client -> client.channel().close());
  }

  /** Returns whether a status has gone out, be it ours or Reactor Netty's own. */
  static boolean isAnswered(ServerHttpResponse response) {
    return response.isCommitted() || netty(response).hasSentHeaders();
  }

  private static HttpServerResponse netty(ServerHttpResponse response) {
    return ServerHttpResponseDecorator.getNativeResponse(response);
  }
}
