package io.penstock.internal.handshake;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.wire.ErrorFrame;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Link;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.Socket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Both sides' try at one transport. Each sends exactly one verdict, and the attempt is over when
 * both are known, so the two sides always agree on which attempt a message belongs to.
 */
final class TransportAttempt implements SetupChannel {
  private final Negotiation negotiation;
  private final Handshake handshake;
  private final String transport;
  private @Nullable LinkSetup setup;
  private @Nullable Link link;
  private @Nullable String reason;
  private EventLoop.@Nullable Handle timer;
  private long deadlineNanos;
  private boolean told;
  private boolean heard;
  private boolean over;
  private boolean aborted;

  TransportAttempt(Negotiation negotiation, Handshake handshake, String transport) {
    this.negotiation = negotiation;
    this.handshake = handshake;
    this.transport = transport;
  }

  /** Begins the set-up, with a deadline of its own unless the patience is 0. */
  void begin(Candidates candidates, long patienceNanos) {
    deadlineNanos =
        handshake.loop().nanoTime()
            + (patienceNanos > 0 ? patienceNanos : handshake.remainingNanos());
    if (patienceNanos > 0) {
      timer =
          loop()
              .schedule(
                  patienceNanos,
                  () -> fail("its set-up took more than " + patienceNanos / 1_000_000 + " ms"));
    }
    guarded(
        () -> {
          setup = candidates.domain(transport).begin(this);
          setup.open();
        });
  }

  private void guarded(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | LinkageError e) {
      fail(Candidates.explain(e));
    }
  }

  /**
   * Returns whether the peer's verdict is in, so that what it sends next is not for this attempt.
   */
  boolean hasHeard() {
    return heard;
  }

  /** Returns whether this side has accepted, and knows of nothing against the link. */
  boolean hasAccepted() {
    return link != null && reason == null;
  }

  void onSetup(ByteBuffer message) {
    LinkSetup current = setup;
    // The peer may have sent this before it heard this side decline. That is no violation, and the
    // message is dropped.
    if (current != null && reason == null) {
      guarded(() -> current.onMessage(message));
    }
  }

  void onVerdict(@Nullable String declined) {
    heard = true;
    if (declined != null) {
      // The reason is set even if this side has accepted, so that conclude drops its link. If it
      // has not spoken, it declines now, because the peer waits for a verdict.
      reason = reason != null ? reason : "at the peer, " + declined;
      fail(reason);
    }
    conclude();
  }

  @Override
  public void succeed(Link offered) {
    if (!told) {
      link = offered;
      tell(HandshakeCodec.ACCEPT, new byte[0]);
    }
  }

  @Override
  public void fail(String why) {
    if (!told) {
      reason = reason != null ? reason : why;
      tell(HandshakeCodec.DECLINE, ErrorFrame.encode(why));
    }
  }

  private void tell(int verdict, byte[] body) {
    told = true;
    handshake.send(verdict, body, -1);
    // Not within the transport's own call, which may not even have returned its set-up yet.
    loop().execute(() -> handshake.guarded(this::conclude));
  }

  /** Ends the attempt if both verdicts are in. */
  void conclude() {
    if (over || !told || !heard) {
      return;
    }
    if (reason == null) {
      finish();
      // Both sides have accepted. Only now does the link pass from the set-up to the endpoint.
      negotiation.onLink(transport, requireNonNull(link));
    } else {
      abort();
      negotiation.onDeclined(transport, reason);
    }
  }

  private void finish() {
    // Setting told silences a set-up that reports after the attempt has ended.
    over = true;
    told = true;
    if (timer != null) {
      timer.cancel();
    }
  }

  /** Frees the set-up, even after it has succeeded if no endpoint has taken the link. */
  void abort() {
    if (!aborted) {
      aborted = true;
      finish();
      if (setup != null) {
        setup.abort();
      }
    }
  }

  @Override
  public boolean isConnector() {
    return handshake.isConnector();
  }

  @Override
  public long remainingNanos() {
    return deadlineNanos - handshake.loop().nanoTime();
  }

  @Override
  public boolean hasFallback() {
    return timer != null;
  }

  @Override
  public EventLoop loop() {
    return handshake.loop();
  }

  @Override
  public Socket socket() {
    return handshake.socket();
  }

  @Override
  public void send(byte[] message) {
    send(message, -1);
  }

  @Override
  public void send(byte[] message, int descriptor) {
    // Nothing may follow this side's verdict: the peer would not take it as part of this attempt.
    if (!told) {
      handshake.send(HandshakeCodec.SETUP, message, descriptor);
    }
  }
}
