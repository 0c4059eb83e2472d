package io.penstock.internal.handshake;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.Link;
import io.penstock.spi.LinkLimits;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The choice of transport: the connector proposes its own in order, until both sides accept one.
 */
final class Negotiation {
  private static final int MAX_ATTEMPTS = 16;

  private final Handshake handshake;
  private final Candidates candidates;
  private final Iterator<Candidate> untried;
  private final List<String> passedOver = new ArrayList<>();
  private @Nullable TransportAttempt attempt;

  Negotiation(Handshake handshake, Candidates candidates) {
    this.handshake = handshake;
    this.candidates = candidates;
    untried = candidates.all().iterator();
  }

  void begin() {
    if (handshake.isConnector()) {
      proposeNext();
    }
  }

  private void proposeNext() {
    while (untried.hasNext()) {
      Candidate candidate = untried.next();
      if (candidate.isUsable()) {
        handshake.send(HandshakeCodec.TRY, ErrorFrame.encode(candidate.name()), -1);
        // Half of the time that is left, so that a set-up which hangs leaves some for the next
        // transport. The last one has only the handshake's deadline.
        begin(candidate.name(), untried.hasNext() ? handshake.remainingNanos() / 2 : 0);
        return;
      }
      passedOver.add(candidate.name() + ": " + candidate.problem().orElseThrow());
    }
    throw new PenstockException(
        Reason.TRANSPORT_UNAVAILABLE, "no transport works. " + String.join(". ", passedOver));
  }

  private void begin(String transport, long patienceNanos) {
    attempt = new TransportAttempt(this, handshake, transport);
    attempt.begin(candidates, patienceNanos);
  }

  void onMessage(HandshakeCodec.Message message) {
    TransportAttempt current = attempt;
    if (message.type() == HandshakeCodec.TRY
        && current == null
        && !handshake.isConnector()
        && passedOver.size() < MAX_ATTEMPTS) {
      begin(message.text(), 0);
      return;
    }
    if (current == null || current.hasHeard()) {
      throw Frame.violation("a handshake message of type " + message.type() + " out of turn");
    }
    switch (message.type()) {
      case HandshakeCodec.SETUP -> current.onSetup(message.body());
      case HandshakeCodec.ACCEPT -> current.onVerdict(null);
      case HandshakeCodec.DECLINE -> current.onVerdict(message.text());
      default -> throw Frame.violation("a handshake message of the unknown type " + message.type());
    }
  }

  /** Ends the current attempt if it is decided, before the next message is read. */
  void concludeAttempt() {
    if (attempt != null) {
      attempt.conclude();
    }
  }

  boolean hasAccepted() {
    return attempt != null && attempt.hasAccepted();
  }

  void onDeclined(String transport, String reason) {
    attempt = null;
    passedOver.add(transport + ": " + reason);
    begin();
  }

  void onLink(String transport, Link link) {
    String why = passedOver.isEmpty() ? "" : "passed over " + String.join(", and ", passedOver);
    if (!why.isEmpty()) {
      candidates.note("using " + transport + "; " + why);
    }
    LinkLimits limits = link.limits();
    if (limits.relayReason() != null && limits.maxTransfer() > 0) {
      candidates.note("put and get over " + transport + " are relayed: " + limits.relayReason());
    }
    handshake.succeed(transport, link, why);
  }

  void abort() {
    if (attempt != null) {
      attempt.abort();
    }
  }
}
