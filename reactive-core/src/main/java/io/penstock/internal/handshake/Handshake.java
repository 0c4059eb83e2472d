package io.penstock.internal.handshake;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.endpoint.DefaultPeerIdentity;
import io.penstock.internal.endpoint.HandshakeResult;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.net.WorkerPool;
import io.penstock.internal.tls.TlsHandshake;
import io.penstock.internal.tls.TlsSettings;
import io.penstock.internal.tls.TlsSocket;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.Introduction;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Link;
import io.penstock.spi.Socket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One side of a handshake, on one progress thread. TLS comes first, if the node has it. Both sides
 * greet; with a secret the connector proves it first, then the acceptor. Only once the acceptor has
 * admitted the peer is a transport set up, and anything shared.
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
    /** Throws to refuse the peer, as soon as it can be told why. */
    default void beforeGreeting() {}

    void onLink(HandshakeResult result);

    /** Notes a failure, after which the socket is closed. */
    void onFailure(PenstockException cause);
  }

  /**
   * What a node brings to each of its handshakes.
   *
   * @param connectionLimits its limits
   * @param memory its budget, which says how much credit a new peer starts with
   * @param trust whom it talks to
   * @param candidates its transports
   * @param introduction what it says of itself
   * @param workers the threads for the slow steps of TLS and of admission
   */
  public record Local(
      ConnectionLimits connectionLimits,
      NodeMemory memory,
      Trust trust,
      Candidates candidates,
      WorkerPool workers,
      Introduction introduction) {}

  private static final int MAX_MESSAGES = 256;

  private enum Stage {
    SECURING,
    GREETING,
    PROVING,
    INQUIRING,
    CHOOSING,
    OVER
  }

  private final ProgressLoop loop;
  private final boolean connector;
  private final String address;
  private final Local local;
  private final Outcome outcome;
  private final Negotiation negotiation;

  /** This side's own, or the peer's if its greeting tells an earlier one. */
  private long deadlineNanos;

  private byte @Nullable [] hello;
  private Socket socket;
  private HandshakeCodec messages;
  private Stage stage;
  private @Nullable TlsHandshake tls;
  private @Nullable Authentication authentication;
  private @Nullable DefaultPeerIdentity peer;

  /** What this side has announced; null until it greets. */
  private @Nullable ConnectionLimits ownLimits;

  private ConnectionLimits peerLimits;
  private EventLoop.@Nullable Handle timer;
  private EventLoop.Handle inquiry = () -> {};
  private int received;

  /**
   * Prepares a handshake, which owns the socket from here on.
   *
   * @param address what the connector was given, or where an accepted connection comes from
   */
  public Handshake(
      ProgressLoop loop,
      Socket socket,
      boolean connector,
      String address,
      Local local,
      long deadlineNanos,
      Outcome outcome) {
    this.loop = loop;
    this.socket = socket;
    this.connector = connector;
    this.address = address;
    this.local = local;
    this.deadlineNanos = deadlineNanos;
    this.outcome = outcome;
    stage = local.trust().tls() != null ? Stage.SECURING : Stage.GREETING;
    messages = new HandshakeCodec(socket);
    negotiation = new Negotiation(this, local.candidates());
    peerLimits = local.connectionLimits();
  }

  public void start() {
    guarded(
        () -> {
          timer = loop.schedule(remainingNanos(), this::expire);
          TlsSettings settings = local.trust().tls();
          if (settings == null) {
            greet();
          } else {
            String peerName = connector ? settings.nameOf(address) : null;
            tls =
                new TlsHandshake(loop, local.workers(), socket, settings, peerName, new Securing());
            tls.start();
          }
        });
  }

  private final class Securing implements TlsHandshake.Outcome {
    @Override
    public void onSecure(TlsSocket secure) {
      socket = secure;
      guarded(
          () -> {
            messages = new HandshakeCodec(secure);
            greet();
          });
    }

    @Override
    public void onOtherProtocol(ByteBuffer start) {
      if (!HandshakeCodec.isGreeting(start)) {
        abort(HandshakeCodec.otherProtocol());
        return;
      }
      PenstockException cause =
          HandshakeCodec.unlikeSecurity(
              connector
                  ? "the listener speaks plain text, and the connecting side TLS"
                  : "the listener speaks TLS, and the connecting side plain text");
      if (!connector) {
        // This is all that is ever sent outside TLS.
        tell(cause.reason(), cause.getMessage());
      }
      abort(cause);
    }

    @Override
    public void onFailure(PenstockException cause) {
      abort(cause);
    }
  }

  private void greet() {
    stage = Stage.GREETING;
    outcome.beforeGreeting();
    ConnectionLimits usual = local.connectionLimits();
    // Set first, since stop() tells by it that the budget has counted this handshake.
    ownLimits = usual;
    ownLimits = usual.withFirstCredit(local.memory().beginHandshake(usual.window()));
    long remainingMillis = TimeUnit.NANOSECONDS.toMillis(remainingNanos());
    hello =
        new Hello(
                local.trust().secret() != null,
                ownLimits,
                (int) Math.max(1, Math.min(remainingMillis, Integer.MAX_VALUE)))
            .encode();
    socket.watch(false, () -> guarded(this::read));
    send(HandshakeCodec.HELLO, hello, -1);
  }

  private boolean hasHeard() {
    return tls != null ? tls.hasHeard() : messages.hasHeard();
  }

  /** Returns whether it is still waiting for the peer's first bytes, having looked once more. */
  public boolean isSilent() {
    guarded(stage == Stage.SECURING ? requireNonNull(tls)::read : this::read);
    return stage != Stage.OVER && !hasHeard();
  }

  /**
   * Returns whether only the peer's verdict is missing. The peer may then have its endpoint
   * already, and be making calls.
   */
  public boolean hasAccepted() {
    return negotiation.hasAccepted();
  }

  private void expire() {
    String text;
    if (tls != null && tls.isComputing()) {
      text =
          "this side's part of the TLS handshake lasted until the connect time-out; check that the SSLContext and its supplier do not block,";
    } else {
      text =
          (hasHeard()
                  ? "the peer did not finish the handshake"
                  : "the peer took the connection but stayed silent")
              + " until the connect time-out; check that it is a Penstock node and not paused,";
    }
    abort(new PenstockException(Reason.TIMED_OUT, text + " or raise connectTimeout"));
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
        stage != Stage.OVER && stage != Stage.INQUIRING && (message = messages.next()) != null;
        negotiation.concludeAttempt()) {
      if (++received > MAX_MESSAGES) {
        throw Frame.violation("more than " + MAX_MESSAGES + " handshake messages");
      }
      handle(message);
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
    } else if (stage == Stage.CHOOSING && message.type() == HandshakeCodec.INTRODUCTION) {
      peer = requireNonNull(peer).introduced(Introduction.decode(message.bytes()));
    } else if (stage == Stage.CHOOSING) {
      negotiation.onMessage(message);
    } else {
      throw Frame.violation("a handshake message of type " + message.type() + " out of turn");
    }
  }

  private void onHello(HandshakeCodec.Message message) {
    Hello greeting = Hello.decode(message.body());
    peerLimits = greeting.connectionLimits();
    // A set-up that hangs must leave time for the next transport by both sides' clocks. Ending the
    // handshake at the peer's deadline is left to the peer.
    long peerNanos = TimeUnit.MILLISECONDS.toNanos(greeting.remainingMillis());
    if (peerNanos > 0 && peerNanos < remainingNanos()) {
      deadlineNanos = loop.nanoTime() + peerNanos;
    }
    authentication =
        new Authentication(
            local.trust(), connector, requireNonNull(hello), message.bytes(), socket);
    authentication.checkDates();
    if (authentication.needsProofs(greeting)) {
      stage = Stage.PROVING;
      if (connector) {
        send(HandshakeCodec.PROOF, authentication.ownProof(), -1);
      }
    } else {
      inquire(connector ? null : Admission.inquiry(local.trust(), socket));
    }
  }

  /** Nothing more is read from the peer until the worker has answered. */
  private void inquire(@Nullable Supplier<Admission.Finding> blocking) {
    if (blocking == null) {
      admit(Admission.Finding.NONE);
      return;
    }
    stage = Stage.INQUIRING;
    socket.unwatch();
    inquiry =
        local
            .workers()
            .submit(
                () -> {
                  Admission.Finding finding = blocking.get();
                  loop.execute(
                      () ->
                          guarded(
                              () -> {
                                socket.watch(false, () -> guarded(this::read));
                                admit(finding);
                              }));
                });
  }

  private void onProof(byte[] proof) {
    Authentication proofs = requireNonNull(authentication);
    proofs.verify(proof);
    // The acceptor proves the secret only to a peer that has proved it, so that a stranger who
    // connects gets nothing to test guesses against.
    if (!connector) {
      send(HandshakeCodec.PROOF, proofs.ownProof(), -1);
    }
    admit(Admission.Finding.NONE);
  }

  private void admit(Admission.Finding finding) {
    if (finding.refusal() != null) {
      throw new PenstockException(Reason.AUTHENTICATION_FAILED, finding.refusal());
    }
    peer = requireNonNull(authentication).identify(address, finding.uid());
    PenstockException refusal = connector ? null : Admission.byRules(local.trust(), peer);
    if (refusal != null) {
      // What a rule threw is not for the peer to read.
      tell(refusal.reason(), "the listener does not admit this peer; its log says why");
      close(refusal);
      return;
    }
    stage = Stage.CHOOSING;
    send(HandshakeCodec.INTRODUCTION, local.introduction().encode(), -1);
    negotiation.begin();
  }

  void succeed(String transport, Link link, String passedOver) {
    InetSocketAddress ownAddress = socket.localAddress();
    stop();
    outcome.onLink(
        new HandshakeResult(
            link,
            transport,
            requireNonNull(ownLimits),
            peerLimits,
            connector,
            address,
            ownAddress == null ? address : Addresses.format(ownAddress),
            passedOver,
            requireNonNull(peer)));
  }

  /**
   * Tells the peer why this side gives up, and fails. The peer is not told outside TLS, nor once it
   * may take the words for a packet of its link. It does nothing once the handshake is over.
   */
  public void abort(PenstockException cause) {
    if (stage == Stage.OVER) {
      return;
    }
    if (stage != Stage.SECURING && !hasAccepted()) {
      tell(cause.reason(), cause.getMessage());
    }
    close(cause);
  }

  private void tell(Reason reason, String why) {
    byte[] text = ErrorFrame.encode(why);
    send(
        HandshakeCodec.REFUSE,
        ByteBuffer.allocate(1 + text.length)
            .put((byte) ErrorFrame.number(reason))
            .put(text)
            .array(),
        -1);
  }

  private void close(PenstockException failure) {
    Secret secret = local.trust().secret();
    // Only this side hears of it.
    PenstockException cause =
        stage == Stage.PROVING
                && peer == null
                && failure.reason() == Reason.AUTHENTICATION_FAILED
                && requireNonNull(secret).endsWithNewline
            ? new PenstockException(
                failure.reason(),
                failure.getMessage() + "; this side's ends with a newline, which counts")
            : failure;
    try {
      free();
    } finally {
      outcome.onFailure(cause);
    }
  }

  /**
   * Closes the socket and the link, and tells nobody. It also finishes an ending that a full heap
   * cut short, and may be repeated; but it must not be called once an endpoint has the link.
   */
  public void free() {
    stop();
    try {
      // The set-up goes first, because it may still be using the socket.
      negotiation.abort();
    } finally {
      if (tls != null) {
        tls.abort();
      }
      socket.close();
    }
  }

  private void stop() {
    if (stage != Stage.OVER && ownLimits != null) {
      local.memory().endHandshake();
    }
    stage = Stage.OVER;
    inquiry.cancel();
    if (timer != null) {
      timer.cancel();
    }
  }
}
