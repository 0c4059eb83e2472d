package io.penstock.bench.work;

import io.grpc.CallOptions;
import io.grpc.ConnectivityState;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** grpc-java on Netty over loopback TCP: unary calls of arrays, with direct executors. */
final class GrpcPeer {
  private static final InetAddress HOST = InetAddress.getLoopbackAddress();
  private static final String SERVICE = "bench";
  private static final int WINDOW = 64 << 20;
  private static final int LONGEST_MESSAGE = 64 << 20;
  private static final MethodDescriptor<byte[], byte[]> ECHO =
      MethodDescriptor.newBuilder(new ArrayMarshaller(), new ArrayMarshaller())
          .setType(MethodDescriptor.MethodType.UNARY)
          .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, "echo"))
          .build();

  private GrpcPeer() {}

  /** Copies an array once in each direction. */
  private static final class ArrayMarshaller implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] array) {
      return new Outgoing(array);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        if (!(stream instanceof KnownLength)) {
          return stream.readAllBytes();
        }
        byte[] array = new byte[stream.available()];
        if (stream.readNBytes(array, 0, array.length) < array.length) {
          throw new IOException("a message was shorter than its length");
        }
        return array;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** Lets gRPC size its buffer, and fill it straight from the array. */
  private static final class Outgoing extends ByteArrayInputStream
      implements KnownLength, Drainable {
    Outgoing(byte[] array) {
      super(array);
    }

    @Override
    public int drainTo(OutputStream target) throws IOException {
      int length = count - pos;
      target.write(buf, pos, length);
      pos = count;
      return length;
    }
  }

  static final class Server implements Side.Server {
    private final Arrivals requests = new Arrivals();
    private final io.grpc.Server server;

    Server() {
      try {
        server =
            NettyServerBuilder.forAddress(new InetSocketAddress(HOST, 0))
                .directExecutor()
                .flowControlWindow(WINDOW)
                .maxInboundMessageSize(LONGEST_MESSAGE)
                .addService(
                    ServerServiceDefinition.builder(SERVICE)
                        .addMethod(ECHO, ServerCalls.asyncUnaryCall(this::echo))
                        .build())
                .build()
                .start();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void echo(byte[] request, StreamObserver<byte[]> reply) {
      requests.addAny(request);
      reply.onNext(request);
      reply.onCompleted();
    }

    @Override
    public String address() {
      return Integer.toString(server.getPort());
    }

    @Override
    public void accept() {}

    @Override
    public void prepare(Round round) {
      requests.reset(round);
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      requests.verify(round);
      return Map.of();
    }

    @Override
    public void close() {
      server.shutdownNow();
    }
  }

  static final class Client implements Calls.Line {
    private final ManagedChannel channel;

    Client(String port) {
      channel =
          NettyChannelBuilder.forAddress(new InetSocketAddress(HOST, Integer.parseInt(port)))
              .usePlaintext()
              .directExecutor()
              .disableRetry()
              .flowControlWindow(WINDOW)
              .maxInboundMessageSize(LONGEST_MESSAGE)
              .build();
      awaitConnection();
    }

    /** A call that waits for the connection may get its reply on another thread than Netty's. */
    private void awaitConnection() {
      Semaphore changed = new Semaphore(0);
      for (ConnectivityState state = channel.getState(true);
          state != ConnectivityState.READY;
          state = channel.getState(true)) {
        if (state == ConnectivityState.TRANSIENT_FAILURE) {
          throw new IllegalStateException("gRPC could not connect");
        }
        channel.notifyWhenStateChanged(state, changed::release);
        changed.acquireUninterruptibly();
      }
    }

    @Override
    public void call(byte[] request, Consumer<byte[]> onReply, Consumer<Throwable> onError) {
      ClientCalls.asyncUnaryCall(
          channel.newCall(ECHO, CallOptions.DEFAULT), request, new Reply(onReply, onError));
    }

    @Override
    public void close() {
      channel.shutdownNow();
    }
  }

  private record Reply(Consumer<byte[]> taker, Consumer<Throwable> failed)
      implements StreamObserver<byte[]> {
    @Override
    public void onNext(byte[] reply) {
      taker.accept(reply);
    }

    @Override
    public void onError(Throwable cause) {
      failed.accept(cause);
    }

    @Override
    public void onCompleted() {}
  }
}
