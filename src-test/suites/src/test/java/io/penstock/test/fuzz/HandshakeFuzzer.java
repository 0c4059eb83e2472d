package io.penstock.test.fuzz;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.handshake.Candidates;
import io.penstock.internal.handshake.Handshake;
import io.penstock.internal.handshake.Secret;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.spi.Link;
import io.penstock.spi.Socket;
import io.penstock.spi.TransportSettings;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Feeds bytes to either side of a handshake, and, if that succeeds, on to the tcp transport. */
public final class HandshakeFuzzer implements Handshake.Outcome {
  /**
   * A peer's greeting in version 1 of the wire format, as released. It must be accepted for ever.
   */
  static final byte[] GREETING =
      HexFormat.of()
          .parseHex(
              "50454e53544f434b"
                  + "4c0001"
                  + "010401000000"
                  + "020401000000"
                  + "030400000000"
                  + "040400000400"
                  + "050400100000"
                  + "060400000004"
                  + "070430750000"
                  + "0820"
                  + "00".repeat(32));

  private static final Candidates TCP =
      new Candidates(List.of("tcp"), new TransportSettings(4, false, false, null, null, true));
  private static final Secret SECRET = new Secret(new byte[] {1});

  final Victim victim = new Victim();
  final List<Byte> written = new ArrayList<>();
  PenstockException failure;
  boolean linked;
  private final ByteBuffer input;
  private Runnable onReady;
  private boolean closed;

  HandshakeFuzzer(ByteBuffer input) {
    this.input = input;
  }

  /**
   * Jazzer's entry point. The first byte picks the role, the secret, and whether a greeting goes
   * first.
   */
  public static void fuzzerTestOneInput(byte[] bytes) {
    if (bytes.length == 0) {
      return;
    }
    boolean hasSecret = (bytes[0] & 2) != 0;
    ByteBuffer input = ByteBuffer.allocate(GREETING.length + bytes.length);
    if ((bytes[0] & 4) != 0) {
      input.put(GREETING).put(25, (byte) (hasSecret ? 1 : 0));
    }
    HandshakeFuzzer run = new HandshakeFuzzer(input.put(bytes, 1, bytes.length - 1).flip());
    run.play((bytes[0] & 1) != 0, hasSecret);
    if (run.linked && hasSecret) {
      throw new AssertionError("a peer without the secret got a link");
    }
    if (!run.closed || (run.failure != null && run.failure.reason() == Reason.TRANSPORT_ERROR)) {
      throw new AssertionError(
          "bad input did not close the socket with a clear reason", run.failure);
    }
  }

  void play(boolean connector, boolean hasSecret) {
    Handshake.Identity identity =
        new Handshake.Identity(
            victim.host.endpointSettings().connectionLimits(), hasSecret ? SECRET : null, TCP);
    victim.loop.enqueue(
        () ->
            new Handshake(victim.loop, socket(), connector, identity, Long.MAX_VALUE / 2, this)
                .start());
    victim.rest();
    for (int reads = 0; !closed && reads < 100; reads++) {
      victim.loop.enqueue(onReady);
      victim.rest();
    }
    victim.finish();
  }

  private Socket socket() {
    return (Socket)
        Proxy.newProxyInstance(
            Socket.class.getClassLoader(),
            new Class<?>[] {Socket.class},
            (proxy, method, arguments) -> {
              switch (method.getName()) {
                case "watch" -> onReady = (Runnable) arguments[1];
                case "close" -> closed = true;
                case "read" -> {
                  return read((ByteBuffer) arguments[0]);
                }
                case "write" -> {
                  return write((ByteBuffer) arguments[0]);
                }
                default -> throw new AssertionError("tcp has no use for " + method);
              }
              return null;
            });
  }

  private int read(ByteBuffer into) {
    int count = Math.min(into.remaining(), input.remaining());
    into.put(input.slice(input.position(), count));
    input.position(input.position() + count);
    return count == 0 ? -1 : count;
  }

  private int write(ByteBuffer from) {
    int count = from.remaining();
    while (from.hasRemaining()) {
      written.add(from.get());
    }
    return count;
  }

  @Override
  public void onLink(Link link, String transport, ConnectionLimits peer, String passedOver) {
    linked = true;
    victim.start(link, peer);
  }

  @Override
  public void onFailure(PenstockException cause) {
    failure = cause;
  }
}
