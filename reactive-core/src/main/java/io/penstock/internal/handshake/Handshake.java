package io.penstock.internal.handshake;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Link;
import io.penstock.spi.Socket;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One side of a handshake, on one progress thread. Both sides greet; with a secret the connector
 * proves it first, then the acceptor; only then is a transport set up, and anything shared.
 */
public final class Handshake {
  /** The reasons that a peer's refusal keeps. Any other would read as a fault on this side. */
  private static final Set<Reason> REFUSALS =
      Set.of(
          Reason.AUTHENTICATION_FAILED,
          Reason.PROTOCOL_ERROR,
          Reason.TIMED_OUT,
          Reason.LIMIT_EXCEEDED,
          Reason.OUT_OF_RESOURCES);

  /** Hears how a handshake ends, once. */
  public interface Outcome {
    void onLink(Link link, String transport, ConnectionLimits peer, String passedOver);

    /** Notes a failure, after which the socket is closed. */
    void onFailure(PenstockException cause);
  }

  /**
   * What a node brings to each of its handshakes.
   *
   * @param connectionLimits its limits
   * @param secret its secret, if it has one
   * @param candidates its transports
   */
  public record Identity(
      ConnectionLimits connectionLimits, @Nullable Secret secret, Candidates candidates) {}

  private static final int MAX_MESSAGES = 256;

  private enum Stage {
    GREETING,
    PROVING,
    CHOOSING,
    OVER
  }

  private final ProgressLoop loop;
  private final Socket socket;
  private final boolean connector;
  private final Identity identity;
  private final long deadlineNanos;
  private final Outcome outcome;
  private final HandshakeCodec messages;
  private final Negotiation negotiation;
  private final byte[] hello;
  private byte[] peerHello = new byte[0];
  private ConnectionLimits peerLimits;
  private Stage stage = Stage.GREETING;
  private EventLoop.@Nullable Handle timer;
  private int received;

  public Handshake(
      ProgressLoop loop,
      Socket socket,
      boolean connector,
      Identity identity,
      long deadlineNanos,
      Outcome outcome) {
    this.loop = loop;
    this.socket = socket;
    this.connector = connector;
    this.identity = identity;
    this.deadlineNanos = deadlineNanos;
    this.outcome = outcome;
    messages = new HandshakeCodec(socket);
    negotiation = new Negotiation(this, identity.candidates());
    hello =
        new Hello(
                Hello.VERSION,
                Hello.VERSION,
                identity.secret() != null,
                identity.connectionLimits())
            .encode();
    peerLimits = identity.connectionLimits();
  }

  public void start() {
    guarded(
        () -> {
          timer = loop.schedule(remainingNanos(), this::expire);
          socket.watch(false, () -> guarded(this::read));
          send(HandshakeCodec.HELLO, hello, -1);
        });
  }

  private void expire() {
    abort(
        new PenstockException(
            Reason.TIMED_OUT,
            (messages.hasHeard()
                    ? "the peer did not finish the handshake"
                    : "the peer took the connection but stayed silent")
                + " until the connect time-out; check that it is a Penstock node and not paused, or raise connectTimeout"));
  }

  boolean isConnector() {
    return connector;
  }

  ProgressLoop loop() {
    return loop;
  }

  Socket socket() {
    return socket;
  }

  long remainingNanos() {
    return deadlineNanos - loop.nanoTime();
  }

  void guarded(Runnable step) {
    if (stage == Stage.OVER) {
      return;
    }
    try {
      step.run();
    } catch (PenstockException e) {
      abort(e);
    } catch (RuntimeException e) {
      abort(new PenstockException(Reason.TRANSPORT_ERROR, "the handshake failed: " + e, e));
    }
  }

  void send(int type, byte[] body, int descriptor) {
    try {
      messages.send(type, body, descriptor);
    } catch (PenstockException e) {
      // A peer that has gone may have said why, and reading finds that or the end.
      if (e.reason() != Reason.PEER_LOST) {
        loop.execute(() -> abort(e));
      }
    }
  }

  private void read() {
    negotiation.concludeAttempt();
    // An attempt is concluded before each read, because what follows the peer's verdict belongs to
    // the next attempt or to the link.
    for (HandshakeCodec.Message message;
        stage != Stage.OVER && (message = messages.next()) != null;
        negotiation.concludeAttempt()) {
      if (++received > MAX_MESSAGES) {
        throw Frame.violation("more than " + MAX_MESSAGES + " handshake messages");
      }
      if (message.type() < HandshakeCodec.FIRST_OPTIONAL) {
        handle(message);
      }
    }
  }

  private void handle(HandshakeCodec.Message message) {
    if (message.type() == HandshakeCodec.REFUSE && message.body().hasRemaining()) {
      Reason reason = ErrorFrame.reason(message.body().get());
      close(
          new PenstockException(
              REFUSALS.contains(reason) ? reason : Reason.CONNECT_FAILED,
              "the peer refused: " + message.text()));
    } else if (stage == Stage.GREETING && message.type() == HandshakeCodec.HELLO) {
      onHello(message);
    } else if (stage == Stage.PROVING && message.type() == HandshakeCodec.PROOF) {
      onProof(message.bytes());
    } else if (stage == Stage.CHOOSING) {
      negotiation.onMessage(message);
    } else {
      throw Frame.violation("a handshake message of type " + message.type() + " out of turn");
    }
  }

  private void onHello(HandshakeCodec.Message message) {
    Hello peer = Hello.decode(message.body());
    peerHello = message.bytes();
    peerLimits = peer.connectionLimits();
    boolean hasSecret = identity.secret() != null;
    if (peer.hasSecret() != hasSecret) {
      throw new PenstockException(
          Reason.AUTHENTICATION_FAILED,
          (hasSecret == connector
                  ? "the connecting side has a secret, and the listener's is missing"
                  : "the listener wants a secret, and the connecting side's is missing")
              + "; give both the same secret");
    }
    if (!hasSecret) {
      choose();
      return;
    }
    stage = Stage.PROVING;
    if (connector) {
      send(HandshakeCodec.PROOF, proof(true), -1);
    }
  }

  private byte[] proof(boolean ofConnector) {
    return requireNonNull(identity.secret())
        .proof(ofConnector, connector ? hello : peerHello, connector ? peerHello : hello);
  }

  private void onProof(byte[] proof) {
    if (!MessageDigest.isEqual(proof(!connector), proof)) {
      throw new PenstockException(
          Reason.AUTHENTICATION_FAILED, "the secret is wrong; give both sides the same secret");
    }
    // The acceptor proves the secret only to a peer that has proved it, so that a stranger who
    // connects gets nothing to test guesses against.
    if (!connector) {
      send(HandshakeCodec.PROOF, proof(false), -1);
    }
    choose();
  }

  private void choose() {
    stage = Stage.CHOOSING;
    negotiation.begin();
  }

  void succeed(String transport, Link link, String passedOver) {
    stop();
    outcome.onLink(link, transport, peerLimits, passedOver);
  }

  /**
   * Tells the peer why this side gives up, and fails. It does nothing once the handshake is over.
   */
  public void abort(PenstockException cause) {
    if (stage != Stage.OVER) {
      byte[] text = ErrorFrame.encode(cause.getMessage());
      send(
          HandshakeCodec.REFUSE,
          ByteBuffer.allocate(1 + text.length)
              .put((byte) ErrorFrame.number(cause.reason()))
              .put(text)
              .array(),
          -1);
      close(cause);
    }
  }

  private void close(PenstockException cause) {
    stop();
    try {
      // The set-up goes first, because it may still be using the socket.
      negotiation.abort();
    } finally {
      socket.close();
      outcome.onFailure(cause);
    }
  }

  private void stop() {
    stage = Stage.OVER;
    if (timer != null) {
      timer.cancel();
    }
  }
}
