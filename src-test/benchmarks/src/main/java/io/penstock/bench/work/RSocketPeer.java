package io.penstock.bench.work;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.frame.decoder.PayloadDecoder;
import io.rsocket.transport.netty.client.TcpClientTransport;
import io.rsocket.transport.netty.server.CloseableChannel;
import io.rsocket.transport.netty.server.TcpServerTransport;
import io.rsocket.util.ByteBufPayload;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** RSocket over loopback TCP, with pooled payloads and zero-copy decoding. */
final class RSocketPeer {
  private static final String HOST = "127.0.0.1";

  /** With unbounded demand, the server would queue the whole stream before it wrote any. */
  private static final int DEMAND = 32_768;

  private RSocketPeer() {}

  private static Payload payload(long number) {
    ByteBuf data = ByteBufAllocator.DEFAULT.directBuffer(Content.SMALL);
    for (int at = 0; at < Content.SMALL; at += Long.BYTES) {
      data.writeLongLE(Content.word(number, at));
    }
    return ByteBufPayload.create(data);
  }

  /** Releases a payload, and returns its number or {@link Content#DAMAGED}. */
  private static long consume(Payload payload) {
    try {
      ByteBuf data = payload.data();
      if (data.readableBytes() != Content.SMALL) {
        return Content.DAMAGED;
      }
      int start = data.readerIndex();
      long number = data.getLongLE(start);
      long difference = 0;
      for (int at = Long.BYTES; at < Content.SMALL; at += Long.BYTES) {
        difference |= data.getLongLE(start + at) ^ Content.word(number, at);
      }
      return difference == 0 ? number : Content.DAMAGED;
    } finally {
      payload.release();
    }
  }

  private static RSocket connect(String port) {
    return requireNonNull(
        RSocketConnector.create()
            .payloadDecoder(PayloadDecoder.ZERO_COPY)
            .connect(TcpClientTransport.create(HOST, Integer.parseInt(port)))
            .block());
  }

  private abstract static class Serving implements Side.Server {
    private @Nullable CloseableChannel channel;

    final void bind(SocketAcceptor acceptor) {
      channel =
          RSocketServer.create(acceptor)
              .payloadDecoder(PayloadDecoder.ZERO_COPY)
              .bindNow(TcpServerTransport.create(HOST, 0));
    }

    @Override
    public String address() {
      return Integer.toString(requireNonNull(channel).address().getPort());
    }

    @Override
    public void accept() {}

    @Override
    public void close() {
      requireNonNull(channel).dispose();
    }
  }

  static final class StreamServer extends Serving {
    private volatile Round current = Round.NONE;

    StreamServer() {
      bind(
          SocketAcceptor.forRequestStream(
              ask -> {
                ask.release();
                return Message.source(current).map(message -> payload(message.number));
              }));
    }

    @Override
    public void prepare(Round round) {
      current = round;
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      return Map.of();
    }
  }

  static final class StreamClient implements Side {
    private final Tally tally = new Tally();
    private final RSocket socket;

    StreamClient(String port) {
      socket = connect(port);
    }

    @Override
    public void prepare(Round round) {
      tally.reset(round);
    }

    @Override
    public void run(Round round) {
      socket
          .requestStream(payload(0))
          .limitRate(DEMAND, DEMAND / 2)
          .doOnNext(item -> tally.next(consume(item)))
          .then()
          .block();
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      tally.verify(round);
      return Map.of();
    }

    @Override
    public void close() {
      socket.dispose();
    }
  }

  static final class RequestServer extends Serving {
    private final Tally tally = new Tally();

    RequestServer() {
      bind(
          SocketAcceptor.forRequestResponse(
              request -> {
                long number = consume(request);
                tally.addAnyOf(number);
                return Mono.just(payload(number));
              }));
    }

    @Override
    public void prepare(Round round) {
      tally.reset(round);
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      tally.verify(round);
      return Map.of();
    }
  }

  /** Releases a payload, and returns its data as an array. */
  private static byte[] toArray(Payload payload) {
    try {
      return ByteBufUtil.getBytes(payload.data());
    } finally {
      payload.release();
    }
  }

  static final class EchoServer extends Serving {
    private final Arrivals requests = new Arrivals();

    EchoServer() {
      bind(
          SocketAcceptor.forRequestResponse(
              payload -> {
                byte[] request = toArray(payload);
                requests.addAny(request);
                return Mono.just(ByteBufPayload.create(request));
              }));
    }

    @Override
    public void prepare(Round round) {
      requests.reset(round);
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      requests.verify(round);
      return Map.of();
    }
  }

  static final class EchoClient implements Calls.Line {
    private final RSocket socket;

    EchoClient(String port) {
      socket = connect(port);
    }

    @Override
    public void call(byte[] request, Consumer<byte[]> onReply, Consumer<Throwable> onError) {
      socket
          .requestResponse(ByteBufPayload.create(request))
          .subscribe(reply -> onReply.accept(toArray(reply)), onError);
    }

    @Override
    public void close() {
      socket.dispose();
    }
  }

  static Requests.Caller caller(String port) {
    RSocket socket = connect(port);
    return new Requests.Caller() {
      @Override
      public Mono<Long> call(long number) {
        return socket.requestResponse(payload(number)).map(RSocketPeer::consume);
      }

      @Override
      public void close() {
        socket.dispose();
      }
    };
  }
}
