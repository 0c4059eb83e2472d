package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.SubscriberSlot;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.OfferFrame;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of one id or stream. A message goes straight from the packet to a reader that
 * has demand, and otherwise waits here, counted. Credit goes back as messages are taken.
 *
 * <p>Handing a message to a reader runs user code, which may subscribe again or end the lane. So
 * all accounts are done before that, and whatever is queued afterwards signals the reader that is
 * there by then.
 */
public final class ReceiveLane {
  /** What a lane carries. */
  public enum Content {
    /** The messages of an id, or the items of a stream or channel. */
    MANY,
    /** The one message that opens a request or stream, which counts until it is answered. */
    REQUEST,
    /** The one answer to a request. */
    REPLY
  }

  /** The call that a lane belongs to. These calls must run no user code. */
  public interface Owner {
    /** Returns by how much the windows of the endpoint's streams may still grow. */
    long roomForGrowth();

    /** Notes all that the reader has requested so far. */
    void onDemand(long requested);

    /** Notes that the reader is gone; {@code early} unless it had all that it came for. */
    void onReaderLeft(boolean early);
  }

  private static final int MAX_PER_DRAIN = 1024;

  private final int id;
  private final Content content;
  private final @Nullable Owner owner;
  private final ConnectionLimits own;
  private final ReceiveCounters counters;
  private final MemoryAccount account;
  private final QueuedReplies replies;
  private final WindowGrowth growth;
  private final EndpointCredit endpointCredit;
  private final Rendezvous rendezvous;
  private final AssemblyBuffers assembly;
  private final ReceiveWindow window;
  private final UnreadMessages unread = new UnreadMessages();
  private final SubscriberSlot<ReceiveSubscription<?>> reader = new SubscriberSlot<>();
  private @Nullable InboundOffers offers;
  private @Nullable PartialMessage partial;
  private @Nullable HeldRequest request;

  /** How many messages have arrived whole, which is what the place of an offer counts. */
  private long arrived;

  private final GrowthRule growthRule = new GrowthRule();

  private boolean ended;
  private boolean dropping;
  private @Nullable Throwable error;

  /** A message on credit that comes in parts. */
  private static final class PartialMessage {
    final byte[] array;
    final int length;
    final boolean borrowed;
    int filled;

    PartialMessage(byte[] array, int length, boolean borrowed) {
      this.array = array;
      this.length = length;
      this.borrowed = borrowed;
    }
  }

  ReceiveLane(
      int id,
      Content content,
      @Nullable Owner owner,
      ConnectionLimits own,
      FrameWriter writer,
      ReceiveCounters counters,
      MemoryAccount account,
      QueuedReplies replies,
      WindowGrowth growth,
      EndpointCredit endpointCredit,
      Rendezvous rendezvous,
      AssemblyBuffers assembly) {
    this.id = id;
    this.content = content;
    this.owner = owner;
    this.own = own;
    this.counters = counters;
    this.account = account;
    this.replies = replies;
    this.growth = growth;
    this.endpointCredit = endpointCredit;
    this.rendezvous = rendezvous;
    this.assembly = assembly;
    window =
        new ReceiveWindow(writer, growth, id, Frame.isId(id) ? own.window() : own.streamWindow());
  }

  public boolean isEnded() {
    return ended;
  }

  public boolean carriesRequest() {
    return content == Content.REQUEST;
  }

  /** Returns whether a whole message waits. */
  public boolean hasUnread() {
    return !unread.isEmpty();
  }

  /** Returns the length of the whole messages that wait. Any thread may call this. */
  public long unreadBytes() {
    return unread.bytes();
  }

  void attach(ReceiveSubscription<?> next) {
    reader.claim(next, () -> "id " + id);
    if (offers != null) {
      offers.onReaderLeft(arrived);
    }
    if (hasUnread() || offers != null || ended) {
      next.signal();
    }
  }

  void detach(ReceiveSubscription<?> leaving, boolean early) {
    replies.stopWaiting(leaving);
    if (reader.release(leaving)) {
      if (offers != null) {
        offers.onReaderLeft(arrived);
      }
      if (owner != null) {
        owner.onReaderLeft(early);
      }
    }
  }

  /**
   * Takes a whole message from a packet. If it borrowed, the endpoint's credit has been charged.
   */
  public void onMessage(ByteBuffer packet, int at, int length, boolean borrowed) {
    if (ended) {
      return;
    }
    admit(1, length, length, borrowed);
    counters.count(1, length, length);
    arrived++;
    ReceiveSubscription<?> taker = waitingReader();
    if (taker != null && isReady(taker) && taker.fits(length)) {
      holdIfRequest(length, borrowed);
      taker.take(packet, at, length);
      repay(length, borrowed);
    } else if (dropping) {
      refund(length, borrowed);
    } else {
      unread.add(packet, at, length, borrowed);
      account.hold(cost(length));
    }
    signalIfDue();
  }

  /** Takes a batch of whole message frames, from a private copy of part of a packet. */
  public void onBatch(byte[] frames, int start, int end, int messages, int bytes, int longest) {
    if (ended) {
      return;
    }
    admit(messages, bytes, longest, false);
    counters.count(messages, bytes, longest);
    arrived += messages;
    ReceiveSubscription<?> taker = waitingReader();
    int at = start;
    if (taker != null && isReady(taker)) {
      holdIfRequest(Frame.length(Words.getLong(frames, start)), false);
      at = taker.takeBatch(frames, start, end);
    }
    int kept = 0;
    while (at < end && !dropping) {
      int length = Frame.length(Words.getLong(frames, at));
      unread.addShort(frames, at + Frame.HEADER, length);
      account.hold(cost(length));
      kept += cost(length);
      at += Frame.span(length);
    }
    window.free(bytes + messages * Frame.MESSAGE_CHARGE - kept);
    signalIfDue();
  }

  /** Returns the reader if nothing waits before a new message. */
  private @Nullable ReceiveSubscription<?> waitingReader() {
    return unread.isEmpty() ? reader.get() : null;
  }

  /**
   * A handler is not called while the endpoint's replies pile up, since the call may make one more.
   */
  private boolean isReady(ReceiveSubscription<?> taker) {
    return taker.hasDemand() && (content != Content.REQUEST || replies.mayAsk(taker));
  }

  private void signalIfDue() {
    if (offers != null || hasUnread()) {
      ReceiveSubscription<?> current = reader.get();
      if (current != null
          && current.hasDemand()
          && (hasUnread() || !requireNonNull(offers).areAllGranted())) {
        current.signal();
      }
    }
  }

  private static int cost(int length) {
    return length + Frame.MESSAGE_CHARGE;
  }

  private void admit(int messages, int bytes, int longest, boolean borrowed) {
    if (!borrowed) {
      window.charge(bytes + messages * Frame.MESSAGE_CHARGE);
    }
    if (longest > own.maxMessageSize()
        || partial != null
        || (offers != null && arrived + messages > offers.firstPlace())) {
      throw Frame.violation("a message on lane " + id + " that is too long or out of turn");
    }
  }

  private void holdIfRequest(int length, boolean borrowed) {
    if (content == Content.REQUEST && request == null) {
      request = new HeldRequest(account, cost(length), borrowed ? endpointCredit.window : null);
    }
  }

  /**
   * Gives back the credit of a message that was taken. A request keeps it until its reply has left.
   */
  private void repay(int length, boolean borrowed) {
    if (content != Content.REQUEST) {
      if (borrowed) {
        growthRule.onBorrowed(cost(length));
      }
      refund(length, borrowed);
    }
  }

  private void refund(int length, boolean borrowed) {
    (borrowed ? endpointCredit.window : window).free(cost(length));
  }

  /** Takes over a request that came without a lane. */
  public void adopt(HeldRequest held) {
    request = held;
  }

  /** Notes that the handler has answered this lane's request, and whether its reply has left. */
  public void onAnswered(boolean left) {
    HeldRequest held = request;
    if (held != null && left) {
      request = null;
      held.release();
    } else if (held != null) {
      held.onAnswered();
    }
  }

  /** Handles a frame that the lane's sender sent, other than a whole message. */
  public void onFrame(Frame frame) {
    if (ended) {
      return;
    }
    switch (frame.type()) {
      case Frame.BEGIN ->
          onBegin((int) frame.amount(own.maxMessageSize(), "a message length"), false);
      case Frame.OFFER -> onOffer(OfferFrame.read(frame, own.maxMessageSize()));
      case Frame.WITHDRAW -> offers().withdraw(frame.hasWord(0) ? frame.value() : Long.MIN_VALUE);
      case Frame.RETURN -> window.onReturn(frame);
      case Frame.BLOCKED -> {
        window.onBlocked();
        growIfLimiting();
      }
      default -> onPart(frame);
    }
  }

  void onBegin(int length, boolean borrowed) {
    if (length == 0) {
      throw Frame.violation("an empty message in parts");
    }
    admit(1, length, length, borrowed);
    ReceiveSubscription<?> current = reader.get();
    partial =
        new PartialMessage(
            assembly.take(length, current == null || current.keepsArrays()), length, borrowed);
    account.hold(cost(length));
  }

  private void onPart(Frame frame) {
    PartialMessage message = partial;
    if (message == null) {
      RendezvousBuffer whole = offers().fill(frame, arrived);
      if (whole != null) {
        onLarge(whole);
      }
      return;
    }
    int count = frame.bytesLength(0);
    if (frame.type() != Frame.PART || count == 0 || count > message.length - message.filled) {
      throw Frame.violation("a part that belongs to no message");
    }
    frame.buffer().get(frame.bytesAt(0), message.array, message.filled, count);
    message.filled += count;
    if (message.filled == message.length) {
      partial = null;
      arrived++;
      counters.count(1, message.length, message.length);
      unread.add(message.array, message.length, message.borrowed);
      drain();
    }
  }

  private InboundOffers offers() {
    if (offers == null) {
      offers = new InboundOffers(rendezvous, id, content == Content.REQUEST);
    }
    return offers;
  }

  private void onOffer(OfferFrame offer) {
    offers().add(offer, arrived, partial == null ? 0 : 1, own.offerLimit(id));
    drain();
    if (content != Content.MANY) {
      endpointCredit.onMissed(offer.length());
    } else if (offer.ahead() == 0) {
      growIfLimiting();
    }
  }

  private void onLarge(RendezvousBuffer whole) {
    arrived++;
    ReceiveSubscription<?> recipient = whole.recipient();
    counters.countLarge(whole.length(), recipient != null || whole.isExposed());
    if (recipient != null && recipient.hasDemand()) {
      onLargeTaken(whole.length());
      whole.release();
      recipient.take(whole);
      drain();
      return;
    }
    if (recipient != null) {
      whole.salvage(account);
    }
    unread.add(whole);
    drain();
    if (hasUnread()) {
      whole.park();
    }
  }

  private void onLargeTaken(int length) {
    growthRule.onLarge(length);
    window.onBypassed(length);
  }

  /** Grows the window of a sender that has to wait, if the reader has taken all and wants more. */
  private void growIfLimiting() {
    ReceiveSubscription<?> current = waitingReader();

    if (content == Content.MANY
        && !ended
        && current != null
        && current.demand() > 0
        && (offers == null || offers.areAllGranted())
        && growthRule.isDue(window)) {
      growth.grow(
          window,
          growthRule.nextSize(window),
          owner == null ? Long.MAX_VALUE : owner.roomForGrowth());
    }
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
    while (taken < MAX_PER_DRAIN
        && hasUnread()
        && isReady(current)
        && current.fits(unread.length())) {
      deliver(current);
      taken++;
    }
    window.refundIfBlocked();
    if (taken == MAX_PER_DRAIN) {
      current.signal();
    } else if (ended && !hasUnread()) {
      current.leave(false);
      current.end(
          error instanceof PenstockException shared && owner == null ? Errors.copy(shared) : error);
    } else if (offers != null && !offers.areAllGranted() && !hasUnread()) {
      offers.grant(current, arrived);
    }
  }

  private void deliver(ReceiveSubscription<?> to) {
    RendezvousBuffer large = unread.large();
    byte[] array = unread.array();
    int length = unread.length();
    boolean borrowed = unread.isBorrowed();
    int at = unread.remove();
    if (large != null) {
      if (content == Content.REQUEST) {
        request = new HeldRequest(account, large.takeRoom());
      }
      onLargeTaken(length);
      to.take(large);
      large.release();
      return;
    }
    holdIfRequest(length, borrowed);
    account.hold(-cost(length));
    if (at == 0 && array.length == length && to.keepsArrays()) {
      to.keep(array);
    } else {
      to.take(array, at, length);
      if (at == 0) {
        assembly.giveBack(array);
      }
    }
    repay(length, borrowed);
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
    window.close();
    if (offers != null) {
      offers.abandon();
    }
    if (partial != null) {
      drop(partial.length, partial.borrowed);
      partial = null;
    }
    reader.signal();
  }

  /** Leaves the large messages of an ended endpoint to the collector, should nobody take them. */
  public void orphan() {
    unread.forEachLarge(RendezvousBuffer::orphan);
  }

  /**
   * Like {@link #end}, but drops the messages that wait. A reader that loses some never completes.
   */
  public void discard(@Nullable Throwable cause) {
    boolean evicted =
        cause instanceof PenstockException why && why.reason() == Reason.LIMIT_EXCEEDED;
    if (ended && hasUnread() && (error == null || evicted)) {
      error = cause;
    }
    end(cause);
    dropping = true;
    while (hasUnread()) {
      RendezvousBuffer large = unread.large();
      if (large != null) {
        large.release();
      } else {
        drop(unread.length(), unread.isBorrowed());
      }
      unread.remove();
    }
    window.release();
    reader.signal();
  }

  private void drop(int length, boolean borrowed) {
    account.hold(-cost(length));
    refund(length, borrowed);
  }
}
