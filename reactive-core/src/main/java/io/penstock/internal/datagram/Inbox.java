package io.penstock.internal.datagram;

import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.net.Addresses;
import io.penstock.internal.reactor.LatestValue;
import io.penstock.internal.reactor.Publishers;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** A port's receiving half: takes each message once if there is room, and counts what is lost. */
final class Inbox {
  /** Beyond this, the sender that has been silent longest is forgotten. */
  static final int MAX_SENDERS = 1024;

  private final ProgressLoop loop;
  private final int window;
  private final Tally tally;
  private final boolean countsGaps;
  private final LatestValue losses;
  private final Map<Integer, Mailbox> mailboxes = new HashMap<>();
  private final LinkedHashMap<Long, Sequence> senders = new LinkedHashMap<>(16, 0.75f, true);
  private boolean closed;
  private @Nullable Throwable failure;

  /** Gaps mean nothing where one sequence is spread over many receivers. */
  Inbox(ProgressLoop loop, int window, Tally tally, boolean countsGaps) {
    this.loop = loop;
    this.window = window;
    this.tally = tally;
    this.countsGaps = countsGaps;
    losses = new LatestValue(loop, () -> tally.dropped + tally.missing, 0);
  }

  Flux<Arrival> receive(int id) {
    return Publishers.flux(
        subscriber -> new Mailbox.Reader(loop, subscriber, () -> mailbox(id)).open(false));
  }

  Flux<Long> losses() {
    return losses.values();
  }

  private Mailbox mailbox(int id) {
    Mailbox mailbox = mailboxes.computeIfAbsent(id, key -> new Mailbox(key, window));
    if (closed) {
      mailbox.close(failure);
    }
    return mailbox;
  }

  /** Handles a checked frame, and returns what became of it, now or when it first came. */
  Sequence.Verdict offer(Envelope envelope, ByteBuffer from, int at) {
    Sequence sequence = sequenceOf(envelope);
    Sequence.Verdict known = sequence.lookUp(envelope.sequence());
    if (known != Sequence.Verdict.NEW) {
      tally.duplicates++;
      return known;
    }
    Mailbox mailbox = mailbox(envelope.id());
    boolean hasRoom = mailbox.hasRoom(envelope.length());
    long missingBefore = sequence.missing();
    sequence.record(envelope.sequence(), hasRoom);
    long newlyMissing = countsGaps ? sequence.missing() - missingBefore : 0;
    tally.missing += newlyMissing;
    if (hasRoom) {
      tally.received++;
      byte[] message = new byte[envelope.length()];
      from.get(at + Envelope.SIZE, message);
      mailbox.add(new Arrival(sequence.sender, envelope.id(), envelope.sequence(), message));
    } else {
      tally.dropped++;
    }
    if (!hasRoom || newlyMissing != 0) {
      losses.changed();
    }
    return hasRoom ? Sequence.Verdict.RECEIVED : Sequence.Verdict.DROPPED;
  }

  private Sequence sequenceOf(Envelope envelope) {
    Sequence sequence = senders.get(envelope.session());
    if (sequence == null) {
      if (senders.size() == MAX_SENDERS) {
        senders.remove(senders.keySet().iterator().next());
      }
      sequence = new Sequence(Addresses.format(envelope.sender()), envelope.sequence());
      senders.put(envelope.session(), sequence);
    }
    return sequence;
  }

  List<Snapshot.Sender> senders() {
    return countsGaps ? senders.values().stream().map(Sequence::snapshot).toList() : List.of();
  }

  void close(@Nullable Throwable cause) {
    closed = true;
    failure = cause;
    mailboxes.values().forEach(mailbox -> mailbox.close(cause));
    losses.end();
  }
}
