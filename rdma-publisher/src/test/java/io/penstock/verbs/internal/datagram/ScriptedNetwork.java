package io.penstock.verbs.internal.datagram;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.IdlePolicy;
import io.penstock.internal.handshake.Secret;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.Poller;
import io.penstock.internal.send.QueueLimits;
import io.penstock.spi.EventLoop;
import io.penstock.verbs.internal.ud.PortProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.crypto.Mac;
import reactor.core.publisher.Mono;

/**
 * PortProvider whose frames move only when a test says so, on a loop and a clock that it drives.
 */
final class ScriptedNetwork implements PortProvider, AutoCloseable {
  private final Poller poller = Poller.create();
  private long nanos;
  final ProgressLoop loop = new ProgressLoop(poller, IdlePolicy.NEVER_SPIN, () -> nanos);
  final Map<InetSocketAddress, FakePort> bound = new HashMap<>();
  final ArrayDeque<Request> requests = new ArrayDeque<>();
  final List<byte[]> datagrams = new ArrayList<>();
  int openPaths;
  boolean sendQueuesStall;

  record Request(InetSocketAddress peer, ByteBuffer frame, FakePort from, ReplyHandler handler) {}

  PortContext context(String secret) {
    Mac mac = secret == null ? null : new Secret(secret.getBytes(StandardCharsets.UTF_8)).newMac();
    QueueLimits limits = new QueueLimits(2000, 1 << 20, 1);
    long timeout = TimeUnit.SECONDS.toNanos(5);
    return new PortContext(loop, this, mac, 1024, limits, timeout, close -> () -> {});
  }

  void runUntilIdle() {
    for (int round = 0; !loop.runOnce(); round++) {
      assertThat(round).as("rounds until the loop would sleep").isLessThan(10_000);
    }
  }

  void pass(Duration time) {
    nanos += time.toNanos();
    runUntilIdle();
  }

  <T> CompletableFuture<T> start(Mono<T> mono) {
    CompletableFuture<T> result = mono.toFuture();
    runUntilIdle();
    return result;
  }

  <T> T await(Mono<T> mono) {
    CompletableFuture<T> result = start(mono);
    assertThat(result).isDone();
    return result.join();
  }

  /** Shows a request to its destination, padded as on the wire, and returns the reply. */
  byte[] present(Request request) {
    return bound.get(request.peer()).events.onRequest(littleEndian(request.frame().array(), 180));
  }

  void reply(Request request, byte[] reply) {
    request.handler().onReply(littleEndian(reply, 136), request.from()::newPath);
    runUntilIdle();
  }

  void answerAll() {
    for (Request request = requests.poll(); request != null; request = requests.poll()) {
      reply(request, present(request));
    }
  }

  void deliver(DatagramPort to, byte[] frame) {
    loop.execute(() -> to.onFrame(littleEndian(frame, frame.length), 0, frame.length));
    runUntilIdle();
  }

  static ByteBuffer littleEndian(byte[] bytes, int length) {
    return ByteBuffer.wrap(Arrays.copyOf(bytes, length)).order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public Port bindRequests(EventLoop on, InetSocketAddress address, Events events) {
    return bindQueues(on, address, true, true, events);
  }

  @Override
  public QueuePort bindQueues(
      EventLoop on, InetSocketAddress address, boolean sends, boolean receives, Events events) {
    FakePort port = new FakePort(address, events);
    bound.put(address, port);
    return port;
  }

  @Override
  public void close() {
    poller.close();
  }

  final class FakePort implements QueuePort {
    static final int DEPTH = 4;

    final InetSocketAddress address;
    final Events events;
    private long posted;
    private long completed;

    FakePort(InetSocketAddress address, Events events) {
      this.address = address;
      this.events = events;
    }

    Path newPath() {
      openPaths++;
      return new Path() {
        @Override
        public void send(byte[] frame, int length) {
          assertThat(room()).isPositive();
          posted++;
          datagrams.add(Arrays.copyOf(frame, length));
        }

        @Override
        public void close() {
          openPaths--;
        }
      };
    }

    @Override
    public InetSocketAddress address() {
      return address;
    }

    @Override
    public int maxFrame() {
      return 180;
    }

    @Override
    public EventLoop.Handle request(InetSocketAddress peer, byte[] frame, ReplyHandler handler) {
      Request request = new Request(peer, ByteBuffer.wrap(frame), this, handler);
      requests.add(request);
      return () -> requests.remove(request);
    }

    @Override
    public int room() {
      return DEPTH - (int) (posted - completed);
    }

    @Override
    public long completed() {
      return completed;
    }

    /** Never ends, like a join without a subnet manager. */
    @Override
    public void join(InetAddress group, boolean receives, Consumer<Path> onJoined) {}

    @Override
    public void flush() {}

    @Override
    public int poll() {
      int count = sendQueuesStall ? 0 : (int) (posted - completed);
      completed += count;
      return count;
    }

    @Override
    public boolean arm() {
      return sendQueuesStall || posted == completed;
    }

    @Override
    public void close() {
      bound.remove(address);
    }
  }
}
