package io.penstock.internal.send;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.wire.Frame;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a source's items on a lane. It asks for about what the lane has room for, and for nothing
 * while one of its items waits in the pending queue, unless large ones can overlap.
 *
 * @param <T> what the source emits
 */
public final class SendSubscriber<T> extends LoopSubscriber<T> implements InFlightOperation.Owner {
  /** Hears how the sending goes. These calls must run no user code. */
  public interface Listener {
    /** Notes that all the source's items are sent, or why not. */
    void onSent(@Nullable Throwable error);

    /** Notes, again and again, that the source has emitted, and whether an item has left. */
    default void onEmitted(boolean left) {}

    /** Returns whether it wants no more of the source, and is about to cancel it. */
    default boolean isOver() {
      return false;
    }
  }

  private final Sender sender;
  private final MessageLane lane;
  private final Encoder<? super T> encoder;
  private final Listener listener;
  private final @Nullable QueuedReplies replies;
  private final ArrayDeque<InFlightOperation> unfinished = new ArrayDeque<>(0);
  private long unfinishedBytes;
  private long allowance;
  private @Nullable Throwable failure;
  private boolean reported;

  /** A handler's items are counted in {@code replies}; a source of the program's own has none. */
  SendSubscriber(
      ProgressLoop loop,
      Handoff handoff,
      Sender sender,
      MessageLane lane,
      Encoder<? super T> encoder,
      long allowance,
      Context context,
      @Nullable QueuedReplies replies,
      Listener listener) {
    super(loop, handoff, context);
    this.sender = sender;
    this.lane = lane;
    this.encoder = encoder;
    this.allowance = allowance;
    this.replies = replies;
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

  /** Returns how many more items the source may be asked for. Any thread may call this. */
  public long demand() {
    return isEnded() ? 0 : allowance == Long.MAX_VALUE ? allowance : allowance - received();
  }

  /** Cancels the source and withdraws what is queued. The listener hears nothing more. */
  public void cancel() {
    report();
    stop(null);
    List.copyOf(unfinished).forEach(sender::withdraw);
  }

  private void report() {
    reported = true;
    if (replies != null) {
      replies.stopWaiting(this);
    }
  }

  @Override
  void accept(T item) {
    if (encoder instanceof SerializingEncoder<? super T> serializing) {
      sendSerialized(item, serializing);
    } else {
      send(item, encoder);
    }
  }

  private void sendSerialized(T item, SerializingEncoder<? super T> serializing) {
    byte[] bytes;
    try {
      bytes = serializing.serialize(item);
    } catch (PenstockException e) {
      stop(e);
      return;
    }
    send(bytes, ByteArrayCodec.INSTANCE);
  }

  private <V> void send(V value, Encoder<? super V> codec) {
    try {
      int length = CodecRunner.size(value, codec);
      noteLength(length);
      if (lane.trySend(value, codec, length)) {
        return;
      }
    } catch (PenstockException e) {
      stop(e);
      return;
    }
    accept(sender.newOperation().load(value, codec));
  }

  @Override
  void addTo(HandoffRing ring, T item) {
    if (ByteArrayCodec.is(encoder)) {
      ring.add(item);
      return;
    }
    try {
      if (encoder instanceof SerializingEncoder<? super T> serializing) {
        ring.add(serializing.serialize(item));
        return;
      }
      int length = CodecRunner.size(item, encoder);
      if (length <= Frame.MAX_SMALL) {
        ring.add(item, encoder, length);
      } else {
        ring.add(prepare(item));
      }
    } catch (PenstockException e) {
      InFlightOperation failed = new InFlightOperation();
      failed.fail(e);
      ring.add(failed);
    }
  }

  @Override
  void acceptFromRing(Object item) {
    if (item instanceof HandoffRing.Slot slot) {
      send(slot, HandoffRing.COPY);
    } else if (item instanceof byte[] array) {
      send(array, ByteArrayCodec.INSTANCE);
    } else {
      super.acceptFromRing(item);
    }
  }

  @Override
  InFlightOperation load(T item) {
    return new InFlightOperation().load(item, encoder);
  }

  @Override
  void accept(InFlightOperation op) {
    long length = op.data().length();
    noteLength((int) length);
    op.requested = true;
    unfinished.add(op);
    unfinishedBytes += length + Frame.MESSAGE_CHARGE;
    if (replies != null) {
      // First, so that a request which has become its own reply is never on the heap twice.
      listener.onEmitted(false);
      replies.add(length, op.ownArray());
    }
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
    unfinishedBytes -= op.data().length() + Frame.MESSAGE_CHARGE;
    if (replies != null) {
      replies.remove(op.data().length(), op.ownArray());
      listener.onEmitted(true);
    }
    PenstockException error = op.error();
    sender.recycle(op);
    if (error != null && failure == null) {
      // Items before it still go out, and the source is asked for none after it.
      failure = error;
      stop(error);
    }
    if (unfinished.isEmpty() || lane.roomBehind(unfinishedBytes) > 0) {
      schedule();
    }
  }

  @Override
  void onEnded() {
    proceed();
  }

  @Override
  void proceed() {
    if (reported) {
      return;
    }
    if (received() > unfinished.size()) {
      listener.onEmitted(true);
    }
    if (!isEnded()) {
      ask(allowance);
    } else if (unfinished.isEmpty()) {
      report();
      listener.onSent(failure != null ? failure : error());
    }
  }

  @Override
  long wanted(int length) {
    if (!unfinished.isEmpty()) {
      return Math.min(
          lane.roomBehind(unfinishedBytes) / ((long) length + Frame.MESSAGE_CHARGE),
          BATCH - unfinished.size());
    }
    // With no room, one more item meets NO_RESOURCE, and its dispatch brings this back here.
    return replies == null || replies.mayAsk(this) ? Math.max(1, lane.room(length)) : 0;
  }
}
