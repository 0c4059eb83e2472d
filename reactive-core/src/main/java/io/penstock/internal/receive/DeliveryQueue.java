package io.penstock.internal.receive;

import io.penstock.internal.budget.EndpointShare;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.context.Turn;
import io.penstock.internal.reactor.SubscriberSlot;
import io.penstock.internal.shared.Loans;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.RunFrame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gives one id's whole messages to its reader, in order. A message goes straight from the packet to
 * a reader that has demand, and otherwise waits here, counted. Credit goes back as messages are
 * taken.
 *
 * <p>Handing a message to a reader runs user code, which may subscribe again or end the lane. So
 * all accounts are done before that, and whatever is queued afterwards signals the reader that is
 * there by then.
 */
final class DeliveryQueue implements Loans.Waiter {
  private static final int MAX_PER_DRAIN = 1024;

  final SubscriberSlot<ReceiveSubscription<?>> reader = new SubscriberSlot<>();

  private final EndpointShare share;
  private final ReceiveWindow window;
  private final ReceiveBuffers buffers;
  private final Turn turn;
  private final Loans loans;

  /** Its name among the readers of loans. */
  private final Integer id;

  private final UnreadMessages unread = new UnreadMessages();

  DeliveryQueue(EndpointContext context, ReceiveWindow window, ReceiveBuffers buffers, int id) {
    this.id = id;
    this.window = window;
    this.buffers = buffers;
    share = context.account.messages;
    turn = context.turn;
    loans = context.loans;
  }

  boolean isEmpty() {
    return unread.isEmpty();
  }

  long count() {
    return unread.count();
  }

  long bytes() {
    return unread.bytes();
  }

  /** Returns the reader if it has demand, and nothing waits before a new message. */
  @Nullable ReceiveSubscription<?> waitingReader() {
    ReceiveSubscription<?> current = unread.isEmpty() ? reader.get() : null;
    return current != null && current.hasDemand() && !stalls() ? current : null;
  }

  private boolean stalls() {
    return loans.stalls(id, this);
  }

  @Override
  public void onLoansClosed() {
    reader.signal();
  }

  private static int cost(int length) {
    return length + Frame.MESSAGE_CHARGE;
  }

  /** Takes a message from a packet. */
  void add(ByteBuffer packet, int at, int length) {
    ReceiveSubscription<?> taker = waitingReader();
    if (taker != null && taker.fits(length)) {
      loans.readFor(id);
      taker.take(packet, at, length);
      window.free(cost(length));
    } else {
      unread.add(packet, at, length);
      share.hold(cost(length));
    }
  }

  /** Takes the messages of a run. */
  void add(RunFrame run) {
    ReceiveSubscription<?> taker = waitingReader();
    loans.readFor(id);
    int taken = taker == null ? 0 : taker.take(run);
    int kept = 0;
    for (int i = 0, at = run.start();
        taken < run.count() && i < run.count();
        at += run.length(i++)) {
      if (i >= taken) {
        unread.add(run.packet(), at, run.length(i));
        share.hold(cost(run.length(i)));
        kept += cost(run.length(i));
      }
    }
    window.free(run.bytes() + run.count() * Frame.MESSAGE_CHARGE - kept);
  }

  /**
   * Takes over a message that came on credit, in parts or in shared memory, and is counted already.
   */
  void addOnCredit(MessageBuffer whole) {
    if (whole.isInArray()) {
      unread.add(whole.array(), whole.length());
    } else {
      unread.add(whole);
    }
  }

  /** Takes over a large message. */
  void add(MessageBuffer large) {
    ReceiveSubscription<?> recipient = large.recipient();
    if (recipient != null && recipient.hasDemand()) {
      window.onBypassed(large.length());
      large.release();
      recipient.take(large);
      return;
    }
    if (recipient != null) {
      large.salvage(share.route(id));
    }
    try {
      unread.add(large);
    } catch (OutOfMemoryError e) {
      // This fails the endpoint, whose end would not find the message.
      large.release();
      throw e;
    }
  }

  /** Gives a reader what it has demand for. Returns false if it is to go on in a later task. */
  boolean drainTo(ReceiveSubscription<?> to) {
    for (int left = MAX_PER_DRAIN;
        !unread.isEmpty() && to.hasDemand() && !stalls() && to.fits(unread.length());
        left--) {
      if (left == 0 || turn.isOver()) {
        // In line with the sources, since a task would find each turn used up by them.
        turn.defer(to);
        window.refundIfBlocked();
        return false;
      }
      deliver(to);
      turn.spend(1);
    }
    window.refundIfBlocked();
    return true;
  }

  private void deliver(ReceiveSubscription<?> to) {
    loans.readFor(id);
    MessageBuffer large = unread.large();
    byte[] array = unread.array();
    int length = unread.length();
    int at = unread.remove();
    if (large != null && !large.isOnCredit()) {
      window.onBypassed(length);
      handOver(large, to);
      return;
    }
    share.hold(-cost(length));
    if (large != null) {
      handOver(large, to);
    } else if (at == 0 && array.length == length && to.keepsArrays()) {
      to.keep(array);
    } else {
      to.take(array, at, length);
      if (at == 0) {
        buffers.giveBack(array);
      }
    }
    window.free(cost(length));
  }

  private static void handOver(MessageBuffer message, ReceiveSubscription<?> to) {
    try {
      to.take(message);
    } finally {
      message.release();
    }
  }

  /** Leaves the large messages of an ended endpoint to the collector, should nobody take them. */
  void orphan() {
    unread.forEachLarge(MessageBuffer::orphan);
  }

  void clear() {
    while (!unread.isEmpty()) {
      MessageBuffer large = unread.large();
      long held = large == null || large.isOnCredit() ? cost(unread.length()) : 0;
      if (large != null) {
        large.release();
      }
      unread.remove();
      if (held > 0) {
        share.hold(-held);
      }
    }
  }
}
