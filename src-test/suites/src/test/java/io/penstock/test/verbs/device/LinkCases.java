package io.penstock.test.verbs.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Status;
import io.penstock.spi.Domain;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.Packet;
import io.penstock.spi.Registrar;
import io.penstock.spi.Registration;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.Socket;
import io.penstock.spi.Transfer;
import io.penstock.spi.TransportSettings;
import io.penstock.spi.os.Mapping;
import io.penstock.test.harness.Scale;
import io.penstock.test.verbs.PolledLoop;
import io.penstock.verbs.VerbsTransport;
import io.penstock.verbs.internal.device.Teardown;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two links driven through the SPI, for what core never lets happen. */
class LinkCases {
  /** The other end's probe may come after this end has started, and core skips it. */
  private static final int PROBE_LENGTH = 4088;

  private final PolledLoop loop = new PolledLoop();
  private final Teardown teardown = new Teardown();
  private final End connector = new End(true);
  private final End acceptor = new End(false);
  private Function<byte[], byte[]> inTransit = Function.identity();

  /** Stands in for core at one end. */
  private final class End implements SetupChannel, LinkEvents {
    final boolean connects;
    final List<Integer> packetLengths = new ArrayList<>();
    LinkSetup setup;
    Link link;
    String refusal;
    PenstockException ending;
    int completed;

    End(boolean connects) {
      this.connects = connects;
    }

    void begin() {
      Domain domain =
          new VerbsTransport().open(new TransportSettings(4, false, false, Scale.HOST, null, true));
      teardown.add(domain::close);
      setup = domain.begin(this);
      setup.open();
      teardown.add(setup::abort);
    }

    @Override
    public boolean isConnector() {
      return connects;
    }

    @Override
    public long remainingNanos() {
      return Scale.TIMEOUT.toNanos();
    }

    @Override
    public boolean hasFallback() {
      return false;
    }

    @Override
    public EventLoop loop() {
      return loop;
    }

    /** Returns a socket without addresses, on which nothing ever happens. */
    @Override
    public Socket socket() {
      Class<?>[] type = {Socket.class};
      return (Socket)
          Proxy.newProxyInstance(getClass().getClassLoader(), type, (self, call, given) -> null);
    }

    @Override
    public void send(byte[] message) {
      ByteBuffer sent = ByteBuffer.wrap(inTransit.apply(message)).order(ByteOrder.LITTLE_ENDIAN);
      loop.execute(() -> (connects ? acceptor : connector).setup.onMessage(sent));
    }

    @Override
    public void send(byte[] message, int descriptor) {
      throw new AssertionError("verbs passes no descriptors");
    }

    @Override
    public void succeed(Link offered) {
      link = offered;
      link.start(this);
    }

    @Override
    public void fail(String reason) {
      refusal = reason;
    }

    @Override
    public void onPacket(ByteBuffer buffer, int offset, int length) {
      if (length != PROBE_LENGTH) {
        packetLengths.add(length);
      }
    }

    @Override
    public void onCompleted(int count) {
      completed += count;
    }

    @Override
    public void onClosed(PenstockException cause) {
      ending = cause;
    }

    @Override
    public void wake() {}

    void turn() {
      link.flush();
      link.poll();
    }

    boolean trySend(int length) {
      boolean hasRoom = link.claim(length, new Packet());
      if (hasRoom) {
        link.commit(length);
      }
      return hasRoom;
    }

    /** Returns the address and keys of a new page. */
    Word word(Registrar.Access... access) {
      Mapping page = Mapping.anonymous(Long.BYTES);
      teardown.add(page::unmap);
      Registration keys = link.registrar().register(page.address(), Long.BYTES, Set.of(access));
      teardown.add(keys::close);
      return new Word(page, keys);
    }
  }

  private record Word(Mapping page, Registration keys) {}

  private record Move(Transfer.Opcode opcode, Word local, Word remote) implements Transfer {
    @Override
    public long remoteAddress() {
      return remote.page().address();
    }

    @Override
    public int remoteKey() {
      return remote.keys().remoteKey();
    }

    @Override
    public long operand() {
      return 0;
    }

    @Override
    public long expected() {
      return 0;
    }

    @Override
    public int length() {
      return Long.BYTES;
    }

    @Override
    public int length(int piece) {
      return Long.BYTES;
    }

    @Override
    public int pieces() {
      return 1;
    }

    @Override
    public long address(int piece) {
      return local.page().address();
    }

    @Override
    public int localKey(int piece) {
      return local.keys().localKey();
    }

    @Override
    public ByteBuffer buffer(int piece) {
      return local.page().view(0, Long.BYTES);
    }
  }

  @AfterEach
  void free() {
    teardown.run();
  }

  private void connect() {
    connector.begin();
    acceptor.begin();
    loop.runUntil("both links", () -> connector.link != null && acceptor.link != null);
  }

  private void turnUntil(String what, BooleanSupplier condition, End... ends) {
    loop.runUntil(
        what,
        () -> {
          Arrays.stream(ends).forEach(End::turn);
          return condition.getAsBoolean();
        });
  }

  @Test
  void aRequestWithAnotherTokenIsRejected() {
    inTransit =
        parameters -> {
          parameters[12] ^= 1;
          return parameters;
        };
    connector.begin();
    acceptor.begin();

    loop.runUntil("the refusal", () -> connector.refusal != null);

    assertThat(connector.refusal).contains("RDMA_CM_EVENT_REJECTED");
    assertThat(acceptor.link).isNull();
  }

  @Test
  void theDeviceRefusesAWriteToMemoryRegisteredForReadingAndBothEndsFail() {
    connect();
    Word local = connector.word(Registrar.Access.LOCAL_WRITE);
    Word remote = acceptor.word(Registrar.Access.REMOTE_READ);
    remote.page().view(0, Long.BYTES).putLong(0, 42);
    connector.link.post(new Move(Transfer.Opcode.GET, local, remote));
    turnUntil("the read", () -> connector.completed == 1, connector);
    assertThat(local.page().view(0, Long.BYTES).getLong(0)).isEqualTo(42);

    local.page().view(0, Long.BYTES).putLong(0, 7);
    assertThat(connector.trySend(24)).isTrue();
    connector.link.post(new Move(Transfer.Opcode.PUT, local, remote));
    turnUntil("the failure", () -> connector.ending != null, connector);
    connector.link.close(() -> {});
    turnUntil("the other end's", () -> acceptor.ending != null, acceptor);

    assertThat(connector.ending.reason()).isEqualTo(Reason.TRANSPORT_ERROR);
    assertThat(connector.ending).hasMessageContaining("IBV_WC_REM_ACCESS_ERR");
    assertThat(acceptor.ending).hasMessageFindingMatch("IBV_|RDMA_CM_EVENT_DISCONNECTED");
    assertThat(acceptor.packetLengths).containsExactly(24);
    assertThat(remote.page().view(0, Long.BYTES).getLong(0)).isEqualTo(42);
  }

  /**
   * The retries after "receiver not ready" have an end, so one send too many would fail the link.
   */
  @Test
  void aReceiverThatDoesNotPollStopsTheSenderUntilItDoes() {
    connect();
    Word local = connector.word();
    Word remote = acceptor.word(Registrar.Access.REMOTE_WRITE);
    int sent = 0;
    for (int round = 1; round <= 40; round++) {
      while (connector.trySend(8)) {
        sent++;
      }
      Move put = new Move(Transfer.Opcode.PUT, local, remote);
      turnUntil("a slot", () -> connector.link.post(put) == Status.IN_PROGRESS, connector);
      int puts = round;
      turnUntil("the put", () -> connector.completed == puts, connector);
    }
    assertThat(sent).isBetween(1, 28);
    assertThat(connector.trySend(8)).isFalse();

    turnUntil("credit", () -> connector.trySend(16), acceptor, connector);
    turnUntil("the last packet", () -> acceptor.packetLengths.contains(16), connector, acceptor);

    assertThat(acceptor.packetLengths).hasSize(sent + 1);
    assertThat(connector.ending).isNull();
  }

  @Test
  void packetsSentJustBeforeACloseAreReportedBeforeTheEnd() {
    connect();
    turnUntil("credit", () -> connector.trySend(8), acceptor, connector);
    turnUntil(
        "credit",
        () -> connector.trySend(connector.link.limits().maxPacket()),
        acceptor,
        connector);
    connector.link.flush();
    AtomicBoolean unreachable = new AtomicBoolean();
    connector.link.close(() -> unreachable.set(true));

    turnUntil("the end", () -> acceptor.ending != null && unreachable.get(), acceptor);
    assertThat(acceptor.packetLengths).containsExactly(8, acceptor.link.limits().maxPacket());
    assertThat(acceptor.ending.reason()).isEqualTo(Reason.PEER_LOST);
  }
}
