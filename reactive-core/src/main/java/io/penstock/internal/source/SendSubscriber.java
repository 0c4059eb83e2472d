package io.penstock.internal.source;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.budget.ExpectedReplies;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.FixedEncoder;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.pending.MessageLane;
import io.penstock.internal.pending.Sender;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.RunWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a source's items on a lane. It asks for about what the lane has room for, and for nothing
 * while one of its items waits in the pending queue, unless large ones can overlap.
 *
 * <pre>
 * held up by                 woken by
 * its subscriber's demand    allow
 * credit, or a grant         onFinished, when the item that waits has left
 * the budget                 its call, which ExpectedReplies wakes
 * the end of the turn        Turn.runDeferred
 * the source itself          the next item
 * </pre>
 *
 * @param <T> what the source emits
 */
public final class SendSubscriber<T> extends LoopSubscriber<T> implements InFlightOperation.Owner {
  /** Hears how the sending goes. These calls must run no user code. */
  public interface Listener {
    /** Notes that all the source's items are sent, or why not. */
    void onSent(@Nullable Throwable error);

    /** Notes, again and again, that the source has emitted. */
    default void onEmitted() {}

    /** Returns whether it wants no more of the source, and is about to cancel it. */
    boolean isCancelled();
  }

  /**
   * Calls {@link #onItem}. It is not final, so that the compiler cannot inline that long path into
   * the short one of {@link #onNext}, which would then be too large to be inlined into a source's
   * loop, and take seconds to compile.
   */
  @SuppressWarnings("FieldCanBeFinal")
  private static MethodHandle onItem;

  static {
    try {
      onItem =
          MethodHandles.lookup()
              .findVirtual(
                  LoopSubscriber.class, "onItem", MethodType.methodType(void.class, Object.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private final MessageLane lane;
  private final Encoder<? super T> encoder;

  private final ProgressLoop loop;
  private final RunWriter run;

  private final Listener listener;
  private final @Nullable ExpectedReplies replies;
  private final ArrayDeque<InFlightOperation> unfinished = new ArrayDeque<>(0);

  /** The cost of the unfinished items. */
  private long unfinishedBytes;

  /** The same without an item that is only passing through, as a hint for the source's thread. */
  private long waitingBytes;

  // How far the source had got when the listener and the budget last heard.
  private long seenReceived;
  private long seenRequested;

  private @Nullable Throwable failure;
  private boolean reported;

  /** The run that its last item went into, if any did. */
  private long runNumber = -1;

  private Consumer<Object> discarder = value -> {};

  /** A handler's items are counted in {@code replies}; a source of the program's own has none. */
  public SendSubscriber(
      Sender sender,
      MessageLane lane,
      Encoder<? super T> encoder,
      @Nullable ExpectedReplies replies,
      Listener listener) {
    super(sender);
    this.lane = lane;
    this.encoder = encoder;

    loop = sender.context.loop;
    run = sender.context.writer.run();

    this.replies = replies;
    this.listener = listener;
  }

  public void start(Publisher<? extends T> source, Context context) {
    discarder = sender.discarder(context);
    subscribeTo(source, context);
  }

  /** Raises the number of items that the source may be asked for in all, from 0 at first. */
  public void allow(long more) {
    demand.allowance = Operators.addCap(demand.allowance, more);
    if (demand.mayAsk()) {
      schedule();
    }
  }

  /** Returns how many more items the source may be asked for. Any thread may call this. */
  public long demand() {
    long allowance = demand.allowance;
    return isEnded() ? 0 : allowance == Long.MAX_VALUE ? allowance : allowance - received();
  }

  /**
   * Notes that its listener {@link Listener#isCancelled}, so that no further item joins a run. Any
   * thread may call this.
   */
  public void onCancelled() {
    demand.checkNext();
  }

  /** Cancels the source and withdraws what is queued. The listener hears nothing more. */
  public void cancel() {
    reported = true;
    stop(null);
    List.copyOf(unfinished).forEach(sender::withdraw);
  }

  /**
   * This is the hottest path, for an item that follows others of its run. The compiler inlines 15
   * calls deep, and each further one from here to the encoder can halve the rate of messages.
   */
  @Override
  public void onNext(T item) {
    if (item != null && loop.inLoop() && demand.isNextTrusted() && run.isAt(runNumber)) {
      try {
        int length = CodecRunner.size(item, encoder);
        // The encoder's size may have sent something, and so ended the run.
        if (run.isAt(runNumber) && run.takes(length)) {
          run.add(item, encoder, length);
          demand.onTrustedItem();
          return;
        }
      } catch (PenstockException e) {
        demand.onTrustedItem();
        refuse(item, e);
        return;
      }
    }
    try {
      onItem.invokeExact((LoopSubscriber<T>) this, item);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  @Override
  void accept(T item) {
    if (listener.isCancelled()) {
      discarder.accept(item);
      cancel();
      return;
    }
    if (encoder instanceof SerializingEncoder<? super T> serializing) {
      sendSerialized(item, serializing);
      return;
    }
    try {
      send(item, CodecRunner.size(item, encoder));
    } catch (PenstockException e) {
      refuse(item, e);
    }
  }

  private void send(T item, int length) {
    demand.noteLength(length);
    if (!lane.trySend(item, encoder, length)) {
      accept(sender.newOperation().load(item, encoder).onUnsent(discarder));
    } else if (run.isOpen() && !isEnded() && isCaughtUp()) {
      runNumber = run.number();
      demand.trustNext();
      // Looked at afterwards, since a cancel on any thread withdraws the trust.
      if (listener.isCancelled()) {
        demand.checkNext();
      }
    }
  }

  private void refuse(T item, PenstockException cause) {
    discarder.accept(item);
    stop(cause);
  }

  @Override
  boolean hasFixedLength() {
    return encoder instanceof FixedEncoder;
  }

  private void sendSerialized(T item, SerializingEncoder<? super T> serializing) {
    byte[] bytes;
    try {
      bytes = serializing.serialize(item);
    } catch (PenstockException e) {
      refuse(item, e);
      return;
    }
    demand.noteLength(bytes.length);
    sendBytes(bytes, ByteArrayCodec.INSTANCE);
  }

  /** Sends what needs no encoder of the program's any more. */
  private <V> void sendBytes(V bytes, Encoder<V> copier) {
    if (!lane.trySend(bytes, copier, copier.size(bytes))) {
      InFlightOperation op = sender.newOperation().load(bytes, copier);
      // What this has serialized or copied is none of the source's items.
      accept(ByteArrayCodec.is(encoder) ? op.onUnsent(discarder) : op);
    }
  }

  @Override
  void drop(Object item) {
    if (item instanceof byte[] && ByteArrayCodec.is(encoder)) {
      discarder.accept(item);
    }
    super.drop(item);
  }

  @Override
  int addTo(HandoffRing ring, T item) {
    try {
      if (ByteArrayCodec.is(encoder) || encoder instanceof SerializingEncoder) {
        byte[] bytes = CodecRunner.toArray(item, encoder);
        ring.add(bytes);
        return bytes.length;
      }
      int length = CodecRunner.size(item, encoder);
      if (length > HandoffRing.MAX_LENGTH) {
        return super.addTo(ring, item);
      }
      ring.add(item, encoder, length);
      return length;
    } catch (PenstockException e) {
      discarder.accept(item);
      InFlightOperation failed = new InFlightOperation();
      failed.fail(e);
      ring.add(failed);
      return 0;
    }
  }

  @Override
  void acceptFromRing(Object item) {
    if (item instanceof HandoffRing.Slot slot) {
      sendBytes(slot, HandoffRing.COPY);
    } else if (item instanceof byte[] array) {
      sendBytes(array, ByteArrayCodec.INSTANCE);
    } else {
      super.acceptFromRing(item);
    }
  }

  @Override
  InFlightOperation load(T item) {
    return new InFlightOperation().load(item, encoder).onUnsent(discarder);
  }

  @Override
  void accept(InFlightOperation op) {
    long length = op.data().length();
    unfinished.add(op.asRequested());
    unfinishedBytes += length + Frame.MESSAGE_CHARGE;
    if (replies != null) {
      // First, so that a request which has become its own reply is never counted twice.
      listener.onEmitted();
      replies.onQueued(length, op.data().ownArray());
    }
    sender.post(lane, op, this);
    waitingBytes = unfinishedBytes;
  }

  @Override
  public boolean isCancelled() {
    return listener.isCancelled();
  }

  @Override
  public void onFinished(InFlightOperation op) {
    if (unfinished.peekLast() == op) {
      unfinished.removeLast();
    } else {
      unfinished.remove(op);
    }
    unfinishedBytes -= op.data().length() + Frame.MESSAGE_CHARGE;
    waitingBytes = unfinishedBytes;
    if (replies != null) {
      replies.onLeft(op.data().length(), op.data().ownArray());
    }
    PenstockException error = op.error();
    if (error != null && failure == null) {
      // Items before it still go out, and the source is asked for none after it.
      failure = error;
      stop(error);
    }
    schedule();
    sender.recycle(op);
  }

  @Override
  void onEnded() {
    proceed();
  }

  @Override
  void proceed() {
    if (!reported && !isEnded()) {
      demand.askFromTask();
    }
    // Asking runs the source, which may have ended meanwhile.
    if (reported) {
      return;
    }
    if (replies != null) {
      countReplies(replies);
    }
    if (isEnded() && unfinished.isEmpty()) {
      reported = true;
      // The stats count a run when it ends.
      sender.context.writer.endRun();
      listener.onSent(failure != null ? failure : error());
    }
  }

  /** Tells the budget what the handler owes, and waits for room if only the budget holds it up. */
  private void countReplies(ExpectedReplies expected) {
    long requested = demand.requested();
    long owed = isEnded() ? 0 : requested - received();
    if (received() != seenReceived) {
      listener.onEmitted();
      expected.onItems(demand.expectedLength());
    }
    boolean wantsRoom = owed == 0 && !isEnded() && unfinished.isEmpty() && demand.mayAsk();
    // An unchanged debt is not counted anew, so that a silent source's lapses. Room that came at
    // the end of a turn is kept for the next, or a busy endpoint would lose it to others each time.
    if ((owed == 0 && !wantsRoom) || received() != seenReceived || requested != seenRequested) {
      expected.expect(owed);
    }
    seenReceived = received();
    seenRequested = requested;
    if (wantsRoom && expected.mayAsk()) {
      if (sender.context.turn.isOver()) {
        sender.context.turn.defer(this);
      } else {
        schedule();
      }
    }
  }

  @Override
  long room(int length) {
    long queued = waitingBytes;
    // With no room, one more item meets NO_RESOURCE, and its dispatch brings this back here.
    long items = Math.max(queued == 0 ? 1 : 0, lane.room(length, queued));
    return replies == null ? items : Math.min(items, replies.repliesThatFit(length));
  }
}
