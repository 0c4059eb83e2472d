package io.penstock.internal.send;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a source's items on a lane. It asks for about what the lane has room for, and for nothing
 * while one of its items waits in the pending queue.
 *
 * @param <T> what the source emits
 */
public final class SendSubscriber<T> extends LoopSubscriber<T> implements InFlightOperation.Owner {
  /** Hears how the sending ends. */
  public interface Listener {
    /** Notes that all the source's items are sent, or why not. It must run no user code. */
    void onSent(@Nullable Throwable error);

    /** Returns whether it wants no more of the source, and is about to cancel it. */
    default boolean isOver() {
      return false;
    }
  }

  private final Sender sender;
  private final MessageLane lane;
  private final Encoder<? super T> encoder;
  private final Listener listener;
  private final ArrayDeque<InFlightOperation> unfinished = new ArrayDeque<>(0);
  private long allowance;
  private int longestLately = -1;
  private int expectedLength = -1;
  private @Nullable Throwable failure;
  private boolean reported;

  SendSubscriber(
      ProgressLoop loop,
      Handoff handoff,
      Sender sender,
      MessageLane lane,
      Encoder<? super T> encoder,
      long allowance,
      Context context,
      Listener listener) {
    super(loop, handoff, context);
    this.sender = sender;
    this.lane = lane;
    this.encoder = encoder;
    this.allowance = allowance;
    this.listener = listener;
  }

  public void start(Publisher<? extends T> source) {
    subscribeTo(source);
  }

  /** Raises the number of items that the source may be asked for in all. */
  public void allow(long more) {
    allowance = Operators.addCap(allowance, more);
    schedule();
  }

  /** Cancels the source and withdraws what is queued. The listener hears nothing more. */
  public void cancel() {
    reported = true;
    abandon();
  }

  private void abandon() {
    stop(null);
    List.copyOf(unfinished).forEach(sender::withdraw);
  }

  @Override
  void accept(T item) {
    try {
      int length = CodecRunner.size(item, encoder);
      if (length > longestLately) {
        longestLately = length;
      }
      if (lane.trySend(item, encoder, length)) {
        return;
      }
    } catch (PenstockException e) {
      stop(e);
      return;
    }
    accept(sender.newOperation().load(item, encoder));
  }

  @Override
  InFlightOperation load(T item) {
    return new InFlightOperation().load(item, encoder);
  }

  @Override
  void accept(InFlightOperation op) {
    longestLately = Math.max(longestLately, (int) op.data().length());
    unfinished.add(op);
    sender.post(lane, op, this);
  }

  @Override
  public boolean isCancelled() {
    return listener.isOver();
  }

  @Override
  public void onFinished(InFlightOperation op) {
    if (unfinished.peekLast() == op) {
      unfinished.removeLast();
    } else {
      unfinished.remove(op);
    }
    PenstockException error = op.error();
    sender.recycle(op);
    if (error != null && failure == null) {
      // Items before it still go out, and none after it exist.
      failure = error;
      stop(error);
    }
    if (unfinished.isEmpty()) {
      schedule();
    }
  }

  @Override
  void onEnded() {
    proceed();
  }

  @Override
  void proceed() {
    if (!unfinished.isEmpty() || reported) {
      return;
    }
    if (isEnded()) {
      reported = true;
      listener.onSent(failure != null ? failure : error());
      return;
    }
    if (longestLately >= 0) {
      expectedLength = longestLately;
      longestLately = -1;
    }
    // With no room, one more item meets NO_RESOURCE, and its dispatch brings it back here.
    ask(
        expectedLength < 0 ? 1 : Math.max(1, Math.min(BATCH, lane.room(expectedLength))),
        allowance);
  }
}
