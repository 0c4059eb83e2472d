package io.penstock.internal.message;

import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.flow.Counters;
import io.penstock.internal.flow.Lifetime;
import io.penstock.internal.sys.Sizes;
import io.penstock.internal.sys.Words;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of one id or stream. A message goes straight from the packet to a reader that
 * has demand, and otherwise waits here, within the window. Credit goes back as messages are taken.
 */
public final class Inbox {
  /** The stream that an inbox belongs to. These calls must run no user code. */
  public interface Owner {
    /** Returns by how much a window that was used up may grow. */
    int grow(int window);

    /** Notes all that the reader has requested so far. */
    void onDemand(long requested);

    /** Notes that the reader is gone; {@code early} unless it had all that it came for. */
    void onReaderLeft(boolean early);
  }

  private static final int MAX_PER_DRAIN = 1024;
  private static final int SHORT = Counters.cell(Kind.RECEIVE, Tier.SHORT);
  private static final int BCOPY = Counters.cell(Kind.RECEIVE, Tier.BCOPY);
  private static final int ZCOPY = Counters.cell(Kind.RECEIVE, Tier.ZCOPY);

  private final Messaging messaging;
  private final Counters counters;
  private final int id;
  private final int maxShort;
  private final int maxLength;
  private final @Nullable Owner owner;
  private final Backlog backlog;
  private int window;

  /** What the sender may still spend, as far as it has been told. */
  private int credit;

  private int freed;
  private int partsLength;
  private long usedSinceGrowth;
  private boolean senderBlocked;
  private @Nullable Reader<?> reader;

  // In order of delivery: a large message that was granted, the backlog, a large one on offer.
  private @Nullable Landing landing;
  private @Nullable Offer offer;
  private boolean ended;
  private boolean dropping;
  private @Nullable Throwable error;

  Inbox(Messaging messaging, int id, int window, @Nullable Owner owner) {
    this.messaging = messaging;
    this.id = id;
    this.window = window;
    this.owner = owner;
    credit = window;
    counters = messaging.flow().counters();
    maxShort = messaging.poster().limits().maxShort();
    maxLength = messaging.own().maxMessageSize();
    backlog = new Backlog(messaging.spare());
  }

  int id() {
    return id;
  }

  public int window() {
    return window;
  }

  public boolean isEnded() {
    return ended;
  }

  /** Returns whether a whole message waits. */
  boolean hasUnread() {
    return !backlog.isEmpty() || (landing != null && landing.isWhole());
  }

  void attach(Reader<?> next) {
    if (reader != null && !reader.isOver()) {
      throw new PenstockException(
          Reason.ALREADY_SUBSCRIBED,
          "id " + id + " has a subscriber; cancel that one first, or share it");
    }
    reader = next;
    if (hasUnread() || offer != null || ended) {
      next.signal();
    }
  }

  void detach(Reader<?> leaving, boolean early) {
    if (reader == leaving) {
      reader = null;
      if (owner != null) {
        owner.onReaderLeft(early);
      }
    }
  }

  /** Takes a whole message from a packet. */
  public void onMessage(ByteBuffer packet, int at, int length) {
    if (ended) {
      return;
    }
    charge(1, length, length);
    count(length);
    Reader<?> taker = waitingReader();
    if (taker != null && taker.hasDemand() && taker.fits(length)) {
      taker.take(packet, at, length);
      free(1, length);
    } else if (!ended) {
      backlog.begin(length);
      backlog.append(packet, at, length);
    }
  }

  /** Takes a run of whole message frames, from a private copy of part of a packet. */
  public void onRun(byte[] frames, int start, int end, int messages, int bytes, int longest) {
    if (ended) {
      return;
    }
    charge(messages, bytes, longest);
    counters.count(longest <= maxShort ? SHORT : BCOPY, messages, bytes);
    Reader<?> taker = waitingReader();
    int takenMessages = messages;
    int takenBytes = bytes;
    for (int at = taker == null ? start : taker.takeRun(frames, start, end);
        at < end && !dropping; ) {
      int length = Frame.length(Words.getLong(frames, at));
      backlog.add(frames, at + Frame.HEADER, length);
      takenMessages--;
      takenBytes -= length;
      at += Frame.span(length);
    }
    free(takenMessages, takenBytes);
    Reader<?> next = reader;
    if (takenMessages < messages && next != null && next != taker) {
      next.signal();
    }
  }

  /** Returns the reader if nothing waits before a new message. */
  private @Nullable Reader<?> waitingReader() {
    return landing == null && backlog.isEmpty() ? reader : null;
  }

  private void charge(int messages, int bytes, int longest) {
    credit -= bytes + messages * Frame.MESSAGE_CHARGE;
    if (credit < 0 || longest > maxLength || offer != null || backlog.missing() > 0) {
      throw unwelcome();
    }
  }

  private PenstockException unwelcome() {
    return Frame.violation(
        credit < 0
            ? "more on lane " + id + " than its credit, in a window of " + Sizes.format(window)
            : "a message on lane " + id + " that is too long or out of turn");
  }

  private void count(int length) {
    counters.count(length <= maxShort ? SHORT : BCOPY, length);
  }

  void onBegin(Frame frame) {
    int length = (int) frame.word(0, maxLength, "a message length");
    if (!ended) {
      if (length == 0) {
        throw Frame.violation("an empty message in parts");
      }
      charge(1, length, length);
      backlog.begin(length);
      partsLength = length;
    }
  }

  void onPart(Frame frame) {
    int count = frame.bytesLength(0);
    if (ended) {
      return;
    }
    if (count == 0 || count > backlog.missing()) {
      throw Frame.violation("a part that belongs to no message");
    }
    if (backlog.append(frame.buffer(), frame.bytesAt(0), count)) {
      count(partsLength);
      drain();
    }
  }

  void onBlocked() {
    senderBlocked = true;
    refundIfBlocked();
  }

  void onOffer(Frame frame) {
    Offer next =
        new Offer(
            frame.word(0), (int) frame.word(1, maxLength, "a message length"), frame.word(2) == 1);
    if (ended) {
      return;
    }
    if (next.length() == 0
        || offer != null
        || backlog.missing() > 0
        || (landing != null && !landing.isWhole())) {
      throw Frame.violation("an offer on lane " + id + " that is empty or out of turn");
    }
    offer = next;
    drain();
  }

  /** Forgets a large message that its sender has taken back. */
  void onWithdraw(@Nullable Landing granted) {
    offer = null;
    if (landing == granted) {
      landing = null;
    }
    if (reader != null) {
      reader.onWithdrawn();
    }
  }

  /** Takes over a large message that is whole. */
  void onLanded(Landing whole) {
    if (landing != whole) {
      whole.release();
      return;
    }
    counters.count(whole.recipient() != null || whole.isExposed() ? ZCOPY : BCOPY, whole.length());
    Reader<?> recipient = whole.recipient();
    if (recipient != null && recipient.hasDemand()) {
      landing = null;
      whole.release();
      recipient.take(whole);
    } else if (recipient != null) {
      whole.salvage(messaging.budget());
    }
    drain();
  }

  /** Gives the reader what it has demand for, and then the end. */
  void drain() {
    Reader<?> current = reader;
    if (current == null) {
      return;
    }
    if (owner != null && !ended) {
      owner.onDemand(current.requested());
    }
    int taken = 0;
    while (taken < MAX_PER_DRAIN && current.hasDemand() && deliver(current)) {
      taken++;
    }
    backlog.trim();
    refundIfBlocked();
    if (taken == MAX_PER_DRAIN) {
      current.signal();
    } else if (ended && !hasUnread()) {
      current.leave(false);
      current.end(
          error instanceof PenstockException shared && owner == null
              ? Lifetime.copy(shared)
              : error);
    }
  }

  private boolean deliver(Reader<?> to) {
    Landing large = landing;
    if (large != null) {
      if (!large.isWhole() || !to.fits(large.length())) {
        return false;
      }
      landing = null;
      to.take(large);
      large.release();
      usedSinceGrowth += large.length();
      refund();
      return true;
    }
    if (!backlog.isEmpty()) {
      int length = backlog.length();
      if (!to.fits(length)) {
        return false;
      }
      to.take(backlog.array(), backlog.remove(), length);
      free(1, length);
      return true;
    }
    Offer next = offer;
    if (next != null && to.fits(next.length())) {
      Landing granted = to.land(this, next);
      if (granted != null) {
        offer = null;
        landing = granted;
        messaging.grant(granted);
      }
    }
    return false;
  }

  private void free(int messages, int bytes) {
    freed += bytes + messages * Frame.MESSAGE_CHARGE;
    if (freed >= window >> 2) {
      refund();
    }
  }

  private void refundIfBlocked() {
    if (senderBlocked && freed > 0) {
      refund();
    }
  }

  private void refund() {
    if (ended) {
      return;
    }
    if (freed > 0) {
      messaging.writer().sum(Frame.CREDIT, id, freed);
      credit += freed;
      usedSinceGrowth += freed;
      freed = 0;
      senderBlocked = false;
    }
    if (owner != null && usedSinceGrowth >= window && backlog.isEmpty()) {
      usedSinceGrowth = 0;
      int growth = owner.grow(window);
      if (growth > 0) {
        window += growth;
        credit += growth;
        messaging.writer().sum(Frame.GROW, id, growth);
      }
    }
  }

  /**
   * Takes no more, and ends the reader once it has had the whole messages. The first cause stays.
   */
  public void end(@Nullable Throwable cause) {
    if (ended) {
      return;
    }
    ended = true;
    error = cause;
    offer = null;
    backlog.dropUnfinished();
    if (landing != null && landing.isWhole()) {
      landing.orphan();
    } else {
      landing = null;
    }
    if (reader != null) {
      reader.onWithdrawn();
      reader.signal();
    }
  }

  /** Like {@link #end}, but drops the messages that wait. */
  public void discard(@Nullable Throwable cause) {
    if (ended && hasUnread() && error == null) {
      error = cause;
    }
    end(cause);
    dropping = true;
    backlog.clear();
    if (landing != null) {
      landing.release();
      landing = null;
    }
    if (reader != null) {
      reader.signal();
    }
  }
}
