package io.penstock.rsocket;

import static io.penstock.rsocket.Fixture.DEADLINE;
import static io.penstock.rsocket.Fixture.get;
import static io.penstock.rsocket.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.UnpooledHeapByteBuf;
import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.PenstockException;
import io.rsocket.DuplexConnection;
import io.rsocket.Payload;
import io.rsocket.RSocket;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketConnector;
import io.rsocket.core.RSocketServer;
import io.rsocket.exceptions.ConnectionErrorException;
import io.rsocket.exceptions.RejectedSetupException;
import io.rsocket.frame.FrameLengthCodec;
import io.rsocket.frame.FrameType;
import io.rsocket.frame.PayloadFrameCodec;
import io.rsocket.util.DefaultPayload;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The edges that RSocket's own suite leaves out. Each fixture also checks for leaks. */
class ConnectionTest {
  private static final SocketAcceptor ECHO = SocketAcceptor.forRequestResponse(Mono::just);

  private static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(length).nextBytes(bytes);
    return bytes;
  }

  private static ByteBuf frame(Fixture fixture, int length) {
    ByteBuf data = fixture.allocator.directBuffer(length).writeZero(length);
    return PayloadFrameCodec.encode(fixture.allocator, 1, false, false, true, null, data);
  }

  private static void assertEchoes(RSocket client, int length) {
    Payload reply = get(client.requestResponse(DefaultPayload.create(bytes(length))));
    assertThat(Arrays.mismatch(ByteBufUtil.getBytes(reply.data()), bytes(length))).isEqualTo(-1);
  }

  @OnBothTransports
  void carriesFramesOfEveryLengthAroundAPartUpToTheLongest(String transport) {
    try (var fixture = new Fixture(transport, node -> node.maxMessageSize(1000))) {
      RSocket client = fixture.connect(fixture.serve(ECHO));
      IntStream.concat(IntStream.range(985, 1005), IntStream.range(1985, 2005))
          .forEach(length -> assertEchoes(client, length));
      assertEchoes(client, 0);
      assertEchoes(client, FrameLengthCodec.FRAME_LENGTH_MASK - 9);
    }
  }

  @OnBothTransports
  void worksWithItsOwnAllocatorAndTheSmallestWindow(String transport) {
    try (var fixture = new Fixture(transport, node -> node.window(64))) {
      PenstockServer server =
          get(
              RSocketServer.create(ECHO)
                  .bind(PenstockServerTransport.create(fixture.serverNode, "127.0.0.1:0")));
      RSocket client =
          get(
              RSocketConnector.connectWith(
                  PenstockClientTransport.create(fixture.clientNode, server.address())));
      assertEchoes(client, 1);
      assertEchoes(client, 10_000);
      assertEchoes(client, 70_000);
    }
  }

  @OnBothTransports
  void releasesFramesThatAreQueuedHalfSentOrLateWhenEitherNodeAborts(String transport) {
    for (boolean senderAborts : List.of(true, false)) {
      try (var fixture = new Fixture(transport)) {
        List<DuplexConnection> ends = fixture.bareConnection();
        DuplexConnection sender = ends.get(0);
        for (int i = 0; i < 10; i++) {
          sender.sendFrame(1, frame(fixture, 1 << 20));
        }
        until(() -> fixture.serverNode.stats().heldBytes() > 100_000);
        (senderAborts ? fixture.clientNode : fixture.serverNode).close();
        ends.forEach(end -> get(end.onClose()));
        sender.sendFrame(1, frame(fixture, 10));
        sender.sendErrorAndClose(new ConnectionErrorException("late"));
        assertThat(sender.isDisposed()).isTrue();
      }
    }
  }

  @OnBothTransports
  void releasesEveryFrameWhenThreadsSendDuringADispose(String transport) {
    try (var fixture = new Fixture(transport)) {
      for (int round = 0; round < 10; round++) {
        List<DuplexConnection> ends = fixture.bareConnection();
        DuplexConnection closer = ends.get(round % 2);
        ends.get(1)
            .receive()
            .skip(100)
            .doOnNext(frame -> closer.dispose())
            .onErrorComplete()
            .subscribe();
        IntStream.range(0, 2000)
            .parallel()
            .forEach(n -> ends.get(0).sendFrame(n % 3, frame(fixture, n % 7 == 0 ? 40_000 : 10)));
        ends.forEach(end -> get(end.onClose()));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"10, false", "10, true", "100000, false", "100000, true"})
  void releasesAFrameThatCannotBeEncodedAndThoseBehindIt(int length, boolean fatal) {
    for (String method : List.of("getInt", "hasArray")) {
      try (var fixture = new Fixture("tcp")) {
        DuplexConnection sender = fixture.bareConnection().get(0);
        ByteBuf broken = new BrokenFrame(length, method, fatal);
        sender.sendFrame(1, broken);
        sender.sendFrame(1, frame(fixture, 10));
        get(sender.onClose());
        until(() -> broken.refCnt() == 0);
      }
    }
  }

  /** A frame of which one method throws on a progress thread. */
  private static final class BrokenFrame extends UnpooledHeapByteBuf {
    private final Thread owner = Thread.currentThread();
    private final String method;
    private final boolean fatal;

    BrokenFrame(int length, String method, boolean fatal) {
      super(ByteBufAllocator.DEFAULT, length, length);
      this.method = method;
      this.fatal = fatal;
      writeInt(1).writeShort(FrameType.PAYLOAD.getEncodedType() << 10).writerIndex(length);
    }

    private void failIn(String called) {
      if (called.equals(method) && !Thread.currentThread().equals(owner)) {
        if (fatal) {
          throw new OutOfMemoryError("as this test asks");
        }
        throw new IllegalStateException("as this test asks");
      }
    }

    @Override
    public int getInt(int index) {
      failIn("getInt");
      return super.getInt(index);
    }

    @Override
    public boolean hasArray() {
      failIn("hasArray");
      return true;
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100_000})
  void aSenderThatOutrunsItsPeerLosesItsConnectionAtTheBound(int length) {
    try (var fixture = new Fixture("tcp")) {
      PenstockServer server = get(fixture.serverTransport().start(connection -> Mono.empty()));
      DuplexConnection sender =
          get(fixture.clientTransport(server.address()).maxQueuedBytes(1 << 20).connect());
      int sent = 0;
      while (sent < 20 << 20 && !sender.isDisposed()) {
        ByteBuf frame = frame(fixture, length);
        // As the bound counts it, header included: no frame need have left before it is met.
        sent += frame.writerIndex() + 256;
        sender.sendFrame(1, frame);
      }
      assertThat(sender.isDisposed()).isTrue();
      assertThat(sent).isGreaterThan(1 << 20);
      get(sender.onClose());
    }
  }

  @Test
  void framesThatHaveLeftDoNotCountTowardsTheBound() {
    try (var fixture = new Fixture("tcp")) {
      var transport = fixture.clientTransport(fixture.serve(ECHO).address());
      RSocket client = get(RSocketConnector.connectWith(transport.maxQueuedBytes(10_000)));
      for (int i = 0; i < 20; i++) {
        assertEchoes(client, 20_000);
      }
      assertThatThrownBy(() -> transport.maxQueuedBytes(0)).hasMessageContaining("be positive");
    }
  }

  @OnBothTransports
  void aSecondSubscriberGetsOnlyTheEndAndACancelStallsNobody(String transport) {
    try (var fixture = new Fixture(transport)) {
      List<DuplexConnection> ends = fixture.bareConnection();
      var first = ends.get(1).receive().map(ByteBuf::readableBytes).next().toFuture();
      var second = ends.get(1).receive().count().toFuture();
      for (int i = 0; i < 4; i++) {
        ends.get(0).sendFrame(1, frame(fixture, 1 << 20));
      }
      ends.get(0).sendErrorAndClose(new ConnectionErrorException("done"));
      assertThat(first).succeedsWithin(DEADLINE).isEqualTo((1 << 20) + 6);
      assertThat(second).succeedsWithin(DEADLINE).isEqualTo(0L);
      assertThat(get(ends.get(1).receive().count())).isZero();
    }
  }

  @OnBothTransports
  void framesBeyondTheDemandAreNotRead(String transport) {
    try (var fixture = new Fixture(transport)) {
      List<DuplexConnection> ends = fixture.bareConnection();
      AtomicInteger taken = new AtomicInteger();
      CompletableFuture<Subscription> reader = new CompletableFuture<>();
      ends.get(1)
          .receive()
          .subscribe(frame -> taken.incrementAndGet(), error -> {}, () -> {}, reader::complete);
      reader.join().request(2);
      for (int i = 0; i < 40; i++) {
        ends.get(0).sendFrame(1, frame(fixture, 1 << 20));
      }

      until(() -> taken.get() >= 2);
      until(() -> fixture.serverNode.stats().heldBytes() > 100_000 || taken.get() > 2);
      assertThat(taken).hasValue(2);

      reader.join().request(38);
      until(() -> taken.get() == 40);
    }
  }

  @OnBothTransports
  void aRejectedSetupGivesItsReason(String transport) {
    try (var fixture = new Fixture(transport)) {
      RSocket client =
          fixture.connect(
              fixture.serve((setup, caller) -> Mono.error(new IllegalStateException("not you"))));
      assertThatThrownBy(() -> get(client.onClose()))
          .isInstanceOf(RejectedSetupException.class)
          .hasMessage("not you");
      until(() -> fixture.clientNode.stats().endpoints() == 0);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "00, less than a header",
    "80000001, less than a header",
    "ffffffff, maxFrameLength is 1000",
    "800003e9, maxFrameLength is 1000",
    "8000000600000000000000, more bytes than its frame has"
  })
  void aMalformedFrameClosesItsConnection(String hex, String problem) {
    try (var fixture = new Fixture("tcp")) {
      CompletableFuture<Throwable> failure = new CompletableFuture<>();
      PenstockServer server =
          get(
              fixture
                  .serverTransport()
                  .maxFrameLength(1000)
                  .start(connection -> connection.receive().doOnError(failure::complete).then()));
      Endpoint peer = get(fixture.clientNode.connect(server.address()));
      get(peer.send(Wire.GREETING_ID, Wire.greeting()));
      get(peer.receive(Wire.GREETING_ID).next());
      get(peer.send(Wire.FRAME_ID, ByteBufUtil.decodeHexDump(hex)));
      assertThat(get(Mono.fromFuture(failure))).hasMessageContaining(problem);
      assertThatThrownBy(() -> get(peer.onClose())).isInstanceOf(PenstockException.class);
    }
  }

  @Test
  void theNodesOwnRoutesShareTheAddressAndOutliveTheServer() {
    try (var fixture =
        new Fixture("cma", node -> node.onRequest("echo", (peer, bytes) -> Mono.just(bytes)))) {
      PenstockServer server = fixture.serve(ECHO);
      Endpoint plain = get(fixture.clientNode.connect(server.address()));
      RSocket client = fixture.connect(server);
      assertEchoes(client, 10);
      server.dispose();
      get(server.onClose().then(client.onClose()));
      assertThat(get(plain.request("echo", bytes(3)))).isEqualTo(bytes(3));
    }
  }

  @Test
  void saysSoIfNoRSocketServerAnswersAndLeavesNoEndpoint() {
    try (var fixture = new Fixture("tcp")) {
      Listener listener = get(fixture.serverNode.listen("127.0.0.1:0"));
      listener.accept().flatMap(peer -> peer.send(Wire.GREETING_ID, bytes(3))).subscribe();
      assertThatThrownBy(() -> get(fixture.clientTransport(listener.address()).connect()))
          .hasMessageContaining("no RSocket server answered");
      until(() -> fixture.clientNode.stats().endpoints() == 0);
    }
  }

  @Test
  void aCancelledConnectLeavesNoEndpoint() {
    try (var fixture = new Fixture("tcp")) {
      Listener silent = get(fixture.serverNode.listen("127.0.0.1:0"));
      Disposable connecting = fixture.clientTransport(silent.address()).connect().subscribe();
      get(silent.accept().flatMap(peer -> peer.receive(Wire.GREETING_ID)).next());
      connecting.dispose();
      until(() -> fixture.clientNode.stats().endpoints() == 0);
    }
  }

  @Test
  void tellsWhereThePeerIs(@TempDir Path folder) {
    try (var fixture = new Fixture("tcp")) {
      assertThat(fixture.bareConnection())
          .allSatisfy(
              end ->
                  assertThat(((InetSocketAddress) end.remoteAddress()).getAddress())
                      .isEqualTo(InetAddress.getLoopbackAddress()));
      String named = fixture.serve(ECHO).address().replace("127.0.0.1", "localhost");
      var server =
          (InetSocketAddress) get(fixture.clientTransport(named).connect()).remoteAddress();
      assertThat(server.getAddress()).isEqualTo(InetAddress.getLoopbackAddress());
      assertThat(named).endsWith(":" + server.getPort());
      Path socket = folder.resolve("socket");
      get(
          RSocketServer.create(ECHO)
              .bind(PenstockServerTransport.create(fixture.serverNode, "unix:" + socket)));
      assertThat(get(fixture.clientTransport("unix:" + socket).connect()).remoteAddress())
          .isEqualTo(UnixDomainSocketAddress.of(socket));
    }
  }

  @Test
  void carriesFramesOfEveryLengthAroundAPartInSharedMemory() {
    try (var fixture = new Fixture("cma")) {
      RSocket client = fixture.connect(fixture.serve(ECHO));
      for (int edge : List.of(Wire.SHARED_PART / 2, Wire.SHARED_PART, 2 * Wire.SHARED_PART)) {
        IntStream.range(edge - 25, edge + 5).forEach(length -> assertEchoes(client, length));
      }
    }
  }

  @Test
  void overCmaEveryPartOfALongFrameWaitsInSharedMemory() {
    try (var fixture = new Fixture("cma")) {
      List<DuplexConnection> ends = fixture.bareConnection();
      Endpoint sender = fixture.clientNode.endpoints().get(0);
      AtomicInteger arrived = new AtomicInteger();
      ends.get(1).receive().subscribe(frame -> arrived.incrementAndGet(), error -> {});
      // The first frame has the peer map the memory.
      ends.get(0).sendFrame(1, frame(fixture, Wire.SHARED_PART));
      until(() -> arrived.get() == 1 && sender.stats().sharedBytes() == 0);
      CompletableFuture<Void> paused = new CompletableFuture<>();
      CompletableFuture<Void> resumed = new CompletableFuture<>();
      fixture
          .serverNode
          .endpoints()
          .get(0)
          .scheduler()
          .schedule(
              () -> {
                paused.complete(null);
                resumed.join();
              });
      try {
        paused.join();
        ends.get(0).sendFrame(1, frame(fixture, Wire.SHARED_PART));

        until(() -> sender.stats().sharedBytes() == Wire.LENGTH_BYTES + 6 + Wire.SHARED_PART);
      } finally {
        resumed.complete(null);
      }
      until(() -> arrived.get() == 2);
    }
  }

  @Test
  void overTcpAFullLinkMakesACopyOfOnePartOnly() {
    try (var fixture = new Fixture("tcp", node -> node.window(16 << 20))) {
      List<DuplexConnection> ends = fixture.bareConnection();
      Endpoint sender = fixture.clientNode.endpoints().get(0);
      var lengths =
          ends.get(1).receive().map(ByteBuf::readableBytes).take(2).collectList().toFuture();
      CompletableFuture<Void> resumed = new CompletableFuture<>();
      fixture.serverNode.endpoints().get(0).scheduler().schedule(resumed::join);
      try {
        ends.get(0).sendFrame(1, frame(fixture, 15 << 20));
        ends.get(0).sendFrame(1, frame(fixture, 15 << 20));

        assertThat(get(sender.pending().depth().filter(depth -> depth > 0).next())).isOne();
      } finally {
        resumed.complete(null);
      }
      assertThat(lengths)
          .succeedsWithin(DEADLINE)
          .isEqualTo(List.of((15 << 20) + 6, (15 << 20) + 6));
    }
  }
}
