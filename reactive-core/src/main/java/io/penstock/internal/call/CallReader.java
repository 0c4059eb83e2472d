package io.penstock.internal.call;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.receive.CallMessage;
import io.penstock.internal.receive.MessageSubscription;
import io.penstock.internal.shared.Loans;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.RunFrame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription to one direction of a call. The peer sends an item only against this
 * subscriber's demand, so each is delivered as it arrives, and there is no queue.
 *
 * @param <T> what it emits
 */
abstract class CallReader<T> extends MessageSubscription<T> implements Loans.Waiter {
  final CallTable table;
  private final Decoder<? extends T> decoder;
  private final boolean reply;

  /** What the peer knows to have been requested. */
  private long announced;

  /** The message that is coming in parts, or waits for its grant. */
  private @Nullable CallMessage arriving;

  private boolean paused;
  private boolean ended;
  private @Nullable Throwable error;

  CallReader(
      CallTable table,
      CoreSubscriber<? super T> subscriber,
      Decoder<? extends T> decoder,
      boolean reply) {
    super(table.context.loop, subscriber);
    this.table = table;
    this.decoder = decoder;
    this.reply = reply;
  }

  @Override
  protected final boolean decodes() {
    return !CodecRunner.isBuiltIn(decoder);
  }

  abstract int id();

  abstract String route();

  /** Returns whether its one message is the answer to a request, which needs no demand. */
  final boolean isReply() {
    return reply;
  }

  /** Returns the demand that the peer has not heard of, at most so much unless it is unbounded. */
  final long takeDemand(long most) {
    long requested = requested();
    if (requested == Long.MAX_VALUE && announced != requested) {
      announced = requested;
      return requested;
    }
    long more = Math.min(requested - announced, most);
    announced += more;
    return more;
  }

  final void announceDemand() {
    long more = takeDemand(Long.MAX_VALUE);
    if (more > 0) {
      table.context.writer.sum(Frame.DEMAND, id(), more);
    }
  }

  /** Returns whether messages that arrive are wanted, or throws if they are out of turn. */
  final boolean admits(int messages) {
    if (ended || isOver()) {
      return false;
    }
    if (arriving != null || (!isReply() && announced - emitted() < messages)) {
      throw Frame.violation("an item beyond the demand, or in the middle of another");
    }
    return true;
  }

  /** Takes a message that came in one frame. */
  final void onMessage(ByteBuffer packet, int at, int length) {
    table.context.counters.countReceived(1, length, length);
    table.context.loans.readFor(route());
    try {
      emit(table.context.decoders.decode(decoder, packet, at, length));
    } catch (PenstockException e) {
      fail(e);
    }
    pauseIfStalled();
  }

  final void onRun(RunFrame run) {
    table.context.loans.readFor(route());
    emitRun(table.context.decoders, decoder, run);
    pauseIfStalled();
  }

  /** Returns whether its route holds so many loans that it must wait for {@link #onLoansClosed}. */
  final boolean stalls() {
    return table.context.loans.stalls(route(), this);
  }

  /** Demand cannot be taken back, and may be unbounded. What is under way still comes. */
  private void pauseIfStalled() {
    if (!isReply() && !paused && !ended && !isOver() && stalls()) {
      paused = true;
      table.context.writer.control(Frame.PAUSE, id(), 1);
    }
  }

  @Override
  public final void onLoansClosed() {
    if (paused && !ended && !isOver()) {
      table.context.writer.control(Frame.PAUSE, id(), 0);
    }
    paused = false;
    signal();
  }

  @Override
  protected final void onDiscarded(T value) {
    table.context.loans.retained.closerOf(value).run();
  }

  /** Takes over a message that has been charged to the credit, and whose bytes follow. */
  final void onBegin(int length) {
    arriving = new CallMessage(table.credits, length, false).onCredit();
    try {
      arriving.allocate(decoder);
    } catch (PenstockException noHeap) {
      fail(noHeap);
    }
  }

  final void onOffer(int length) {
    arriving = new CallMessage(table.credits, length, false);
    arriving.onOffered(id(), route(), decoder, this::fail);
  }

  final void onPart(ByteBuffer packet, int at, int count) {
    CallMessage message = arriving;
    if (message == null && !ended && !isOver()) {
      throw Frame.violation("a part that belongs to no message");
    }
    if (message != null && message.append(packet, at, count)) {
      arriving = null;
      onWhole(message);
    }
  }

  /** Takes over a message that has arrived in parts. */
  void onWhole(CallMessage message) {
    table.context.loans.readFor(route());
    try {
      T value;
      try {
        value = message.decode(decoder);
      } finally {
        message.release();
      }
      emit(value);
    } catch (PenstockException e) {
      fail(e);
    }
    pauseIfStalled();
  }

  /** Takes no more messages, and has the subscriber told from a task. The first cause stays. */
  final void endInput(@Nullable Throwable cause) {
    if (!ended) {
      if (cause == null && arriving != null) {
        throw Frame.violation("an end in the middle of an item");
      }
      ended = true;
      error = cause;
      dropArriving();
      signal();
    }
  }

  final boolean isEnded() {
    return ended;
  }

  /** Gives the subscriber the end that {@link #endInput} noted. */
  final void signalEnd() {
    end(error);
  }

  final void dropArriving() {
    table.context.loans.leave(route(), this);
    if (arriving != null) {
      arriving.release();
      arriving = null;
    }
  }
}
