package io.penstock.internal.receive;

import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.context.TrafficCounters;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.OfferFrame;
import io.penstock.internal.wire.RunFrame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of one message id. It holds the sender to its credit and its turn, and makes
 * whole messages of its frames, for the {@link DeliveryQueue}.
 */
public final class ReceiveLane {
  private final EndpointContext context;
  private final ReceiveBuffers buffers;
  private final int id;
  private final ReceiveWindow window;
  private final DeliveryQueue queue;
  private final InboundOffers offers;

  /** A message on credit that comes in parts. */
  private @Nullable MessageBuffer partial;

  /** How many messages have arrived whole, which is what the place of an offer counts. */
  private long arrived;

  private boolean cut;
  private long leftNanos;
  private boolean everRead;
  private boolean ended;
  private @Nullable PenstockException error;

  ReceiveLane(EndpointContext context, ReceiveBuffers buffers, int id) {
    this.context = context;
    this.buffers = buffers;
    this.id = id;
    window =
        new ReceiveWindow(
            context.writer,
            context.account.messages,
            id,
            context.own.idCredit(),
            context.own.maxWindow());
    queue = new DeliveryQueue(context, window, buffers, id);
    offers = new InboundOffers(context, buffers, id, () -> arrived);
  }

  /** Returns whether a whole message waits. */
  public boolean hasUnread() {
    return !queue.isEmpty();
  }

  /** Returns the length of the whole messages that wait. Any thread may call this. */
  public long unreadBytes() {
    return queue.bytes();
  }

  long unread() {
    return queue.count();
  }

  boolean wasReadSince(long nanos) {
    return (hasUnread() && queue.reader.get() != null) || (everRead && leftNanos - nanos > 0);
  }

  void attach(ReceiveSubscription<?> next) {
    queue.reader.claim(next, () -> "id " + id);
    offers.onReaderChanged();
    if (hasUnread() || !offers.areAllGranted() || ended) {
      next.signal();
    }
  }

  void detach(ReceiveSubscription<?> leaving) {
    if (queue.reader.release(leaving)) {
      everRead = true;
      leftNanos = context.loop.nanoTime();
      offers.onReaderChanged();
    }
  }

  /** Takes a whole message from a packet. */
  public void onMessage(ByteBuffer packet, int at, int length) {
    if (!ended) {
      admit(1, length, length);
      count(1, length, length);
      queue.add(packet, at, length);
      signalIfDue();
    }
  }

  /** Takes the whole messages of a run. */
  public void onRun(RunFrame run) {
    if (!ended) {
      admit(run.count(), run.bytes(), run.longest());
      count(run.count(), run.bytes(), run.longest());
      queue.add(run);
      signalIfDue();
    }
  }

  private void admit(int messages, int bytes, int longest) {
    window.charge(bytes + messages * Frame.MESSAGE_CHARGE);
    if (longest > context.own.maxMessageSize()
        || partial != null
        || arrived + messages > offers.firstPlace()) {
      throw Frame.violation("a message on id " + id + " that is too long or out of turn");
    }
  }

  private void count(int messages, int bytes, int longest) {
    context.counters.countReceived(messages, bytes, longest);
    arrived += messages;
  }

  private void signalIfDue() {
    if (hasUnread() || !offers.areAllGranted()) {
      ReceiveSubscription<?> current = queue.reader.get();
      if (current != null && current.hasDemand()) {
        current.signal();
      }
    }
  }

  /** Handles a frame that the lane's sender sent, other than a whole message. */
  public void onFrame(Frame frame) {
    if (ended) {
      return;
    }
    switch (frame.type()) {
      case Frame.BEGIN ->
          onBegin((int) frame.amount(context.own.maxMessageSize(), "a message length"));
      case Frame.OFFER -> onOffer(OfferFrame.read(frame, context.own.maxMessageSize()));
      case Frame.WITHDRAW -> offers.withdraw(frame.value());
      case Frame.CUT -> cut = true;
      case Frame.RETURN -> window.onReturn(frame);
      case Frame.BLOCKED -> {
        window.onBlocked();
        grow(0);
      }
      default -> onPart(frame);
    }
  }

  private void onBegin(int length) {
    if (length == 0) {
      throw Frame.violation("an empty message in parts");
    }
    admit(1, length, length);
    ReceiveSubscription<?> current = queue.reader.get();
    partial = MessageBuffer.onCredit(length, buffers, current == null || current.keepsArrays());
    context.account.messages.hold(length + Frame.MESSAGE_CHARGE);
  }

  private void onPart(Frame frame) {
    MessageBuffer message = partial;
    if (message == null) {
      MessageBuffer whole = offers.fill(frame);
      if (whole != null) {
        onLarge(whole);
      }
    } else if (frame.type() != Frame.PART) {
      throw Frame.violation("a report of a write in the middle of a message");
    } else if (message.append(frame.buffer(), frame.bytesAt(0), frame.bytesLength(0))) {
      queue.addOnCredit(message);
      partial = null;
      count(1, message.length(), message.length());
      drain();
    }
  }

  private void onOffer(OfferFrame offer) {
    offers.add(offer, partial == null ? 0 : 1);
    drain();
    if (offer.ahead() == 0) {
      grow(offer.length());
    }
  }

  private void onLarge(MessageBuffer whole) {
    arrived++;
    boolean inPlace = whole.recipient() != null || whole.isExposed();
    context.counters.count(
        TrafficCounters.cell(Kind.RECEIVE, inPlace ? Tier.ZCOPY : Tier.BCOPY), whole.length());
    queue.add(whole);
    drain();
    if (hasUnread()) {
      whole.park();
    }
  }

  /**
   * Grows the window of a sender that has to wait. One that started small, in a crowd, gets to the
   * usual size whether anybody reads or not. Beyond that, the reader must have taken all and want
   * more.
   */
  private void grow(int offeredLength) {
    int usual = context.own.window();
    if (window.size() < usual) {
      window.growTo(Math.min(usual, 4L * Math.max(window.size(), offeredLength)));
    } else if (queue.waitingReader() != null && offers.areAllGranted()) {
      window.growIfBusy();
    }
  }

  /** Gives the reader what it has demand for, and then the end. */
  void drain() {
    ReceiveSubscription<?> current = queue.reader.get();
    if (current == null || !queue.drainTo(current) || hasUnread()) {
      return;
    }
    if (ended) {
      current.leave();
      current.end(error == null ? null : Errors.copy(error));
    } else if (!offers.areAllGranted()) {
      offers.grant(current);
    }
  }

  void trim(long nowNanos) {
    window.trim(nowNanos);
  }

  /**
   * Takes no more, and ends the reader once it has had the whole messages. The first cause stays.
   */
  void end(@Nullable PenstockException cause) {
    if (ended) {
      return;
    }
    error =
        cause != null || !cut
            ? cause
            : new PenstockException(
                Reason.REMOTE_FAILURE,
                "the peer closed the endpoint, and messages on id "
                    + id
                    + " are missing: the source of a send failed, or a graceful close ended it. The peer's send has the cause");
    window.close();
    offers.abandon();
    if (partial != null) {
      int held = partial.length() + Frame.MESSAGE_CHARGE;
      partial = null;
      context.account.messages.hold(-held);
    }
    queue.reader.signal();
    // Last, so that all this is repeated if a full heap cuts it short. The reader runs later.
    ended = true;
  }

  void orphan() {
    queue.orphan();
  }

  /**
   * Like {@link #end}, but drops the messages that wait. A reader that loses some never completes.
   */
  void discard(PenstockException cause) {
    if (ended && hasUnread() && (error == null || cause.reason() == Reason.LIMIT_EXCEEDED)) {
      error = cause;
    }
    end(cause);
    queue.clear();
    queue.reader.signal();
  }
}
