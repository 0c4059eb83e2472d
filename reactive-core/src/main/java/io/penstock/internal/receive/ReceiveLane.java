package io.penstock.internal.receive;

import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.Tier;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.SubscriberSlot;
import io.penstock.internal.send.TrafficCounters;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.OfferFrame;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of one id or stream. A message goes straight from the packet to a reader that
 * has demand, and otherwise waits here, within the window. Credit goes back as messages are taken.
 */
public final class ReceiveLane {
  /** The stream that a lane belongs to. These calls must run no user code. */
  public interface Owner {
    /** Returns by how much a window that was used up may grow. */
    int grow(int window);

    /** Notes all that the reader has requested so far. */
    void onDemand(long requested);

    /** Notes that the reader is gone; {@code early} unless it had all that it came for. */
    void onReaderLeft(boolean early);
  }

  private static final int MAX_PER_DRAIN = 1024;
  private static final int SHORT = TrafficCounters.cell(Kind.RECEIVE, Tier.SHORT);
  private static final int BCOPY = TrafficCounters.cell(Kind.RECEIVE, Tier.BCOPY);
  private static final int ZCOPY = TrafficCounters.cell(Kind.RECEIVE, Tier.ZCOPY);

  private final FrameWriter writer;
  private final Rendezvous rendezvous;
  private final TrafficCounters counters;
  private final int id;
  private final int maxShort;
  private final int maxLength;
  private final @Nullable Owner owner;
  private final UnreadMessages backlog;
  private int window;

  /** What the sender may still spend, as far as it has been told. */
  private int credit;

  private int freed;
  private int partsLength;
  private long usedSinceGrowth;
  private boolean senderBlocked;
  private final SubscriberSlot<ReceiveSubscription<?>> reader = new SubscriberSlot<>();

  // In order of delivery: a large message that was granted, the backlog, a large one on offer.
  private @Nullable RendezvousBuffer landing;
  private @Nullable OfferFrame offer;
  private boolean ended;
  private boolean dropping;
  private @Nullable Throwable error;

  ReceiveLane(
      FrameWriter writer,
      TrafficCounters counters,
      Rendezvous rendezvous,
      UnreadMessages backlog,
      int maxShort,
      int maxLength,
      int id,
      int window,
      @Nullable Owner owner) {
    this.writer = writer;
    this.counters = counters;
    this.rendezvous = rendezvous;
    this.backlog = backlog;
    this.maxShort = maxShort;
    this.maxLength = maxLength;
    this.id = id;
    this.window = window;
    this.owner = owner;
    credit = window;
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

  void attach(ReceiveSubscription<?> next) {
    reader.claim(next, () -> "id " + id);
    if (hasUnread() || offer != null || ended) {
      next.signal();
    }
  }

  void detach(ReceiveSubscription<?> leaving, boolean early) {
    if (reader.release(leaving) && owner != null) {
      owner.onReaderLeft(early);
    }
  }

  /** Takes a whole message from a packet. */
  public void onMessage(ByteBuffer packet, int at, int length) {
    if (ended) {
      return;
    }
    charge(1, length, length);
    count(length);
    ReceiveSubscription<?> taker = waitingReader();
    if (taker != null && taker.hasDemand() && taker.fits(length)) {
      taker.take(packet, at, length);
      free(1, length);
    } else if (!ended) {
      backlog.begin(length);
      backlog.append(packet, at, length);
    }
  }

  /** Takes a batch of whole message frames, from a private copy of part of a packet. */
  public void onBatch(byte[] frames, int start, int end, int messages, int bytes, int longest) {
    if (ended) {
      return;
    }
    charge(messages, bytes, longest);
    counters.count(longest <= maxShort ? SHORT : BCOPY, messages, bytes);
    ReceiveSubscription<?> taker = waitingReader();
    int takenMessages = messages;
    int takenBytes = bytes;
    for (int at = taker == null ? start : taker.takeBatch(frames, start, end);
        at < end && !dropping; ) {
      int length = Frame.length(Words.getLong(frames, at));
      backlog.add(frames, at + Frame.HEADER, length);
      takenMessages--;
      takenBytes -= length;
      at += Frame.span(length);
    }
    free(takenMessages, takenBytes);
    ReceiveSubscription<?> next = reader.get();
    if (takenMessages < messages && next != null && next != taker) {
      next.signal();
    }
  }

  /** Returns the reader if nothing waits before a new message. */
  private @Nullable ReceiveSubscription<?> waitingReader() {
    return landing == null && backlog.isEmpty() ? reader.get() : null;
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

  /** Handles a frame that the lane's sender sent, other than a whole message. */
  public void onFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.BEGIN -> onBegin(frame);
      case Frame.PART -> onPart(frame);
      case Frame.OFFER -> onOffer(frame);
      case Frame.WITHDRAW -> onWithdraw(null);
      case Frame.BLOCKED -> onBlocked();
      default -> throw Frame.violation("a report of a large message that was not granted");
    }
  }

  private void onBegin(Frame frame) {
    int length = (int) frame.amount(maxLength, "a message length");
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
    OfferFrame next = OfferFrame.read(frame, maxLength);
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
  void onWithdraw(@Nullable RendezvousBuffer granted) {
    offer = null;
    if (landing == granted) {
      landing = null;
    }
    stopWaitingForRoom();
  }

  private void stopWaitingForRoom() {
    ReceiveSubscription<?> current = reader.get();
    if (current != null) {
      current.onWithdrawn();
    }
  }

  /** Takes over a large message that is whole. */
  void onLanded(RendezvousBuffer whole) {
    if (landing != whole) {
      whole.release();
      return;
    }
    counters.count(whole.recipient() != null || whole.isExposed() ? ZCOPY : BCOPY, whole.length());
    ReceiveSubscription<?> recipient = whole.recipient();
    if (recipient != null && recipient.hasDemand()) {
      landing = null;
      whole.release();
      recipient.take(whole);
    } else if (recipient != null) {
      whole.salvage(rendezvous.budget());
    }
    drain();
  }

  /** Gives the reader what it has demand for, and then the end. */
  void drain() {
    ReceiveSubscription<?> current = reader.get();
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
          error instanceof PenstockException shared && owner == null ? Errors.copy(shared) : error);
    }
  }

  private boolean deliver(ReceiveSubscription<?> to) {
    RendezvousBuffer large = landing;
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
    OfferFrame next = offer;
    if (next != null && to.fits(next.length())) {
      RendezvousBuffer granted = to.land(this, next, rendezvous);
      if (granted != null) {
        offer = null;
        landing = granted;
        rendezvous.grant(granted);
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
      writer.sum(Frame.CREDIT, id, freed);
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
        writer.sum(Frame.GROW, id, growth);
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
    stopWaitingForRoom();
    reader.signal();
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
    reader.signal();
  }
}
