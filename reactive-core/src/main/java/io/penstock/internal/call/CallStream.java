package io.penstock.internal.call;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Lane;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.receive.HeldRequest;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.send.CreditedLane;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.SendLanes;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.send.SendSubscriber;
import io.penstock.internal.send.Sender;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * One request, stream or channel, on either side: a lane in each direction, and how far each has
 * got.
 *
 * <pre>
 * Output  OPEN -> CLOSED           all was sent, or the peer sent STOP
 *         OPEN, CLOSED -> RESET    either side sent ERROR, or the endpoint ended
 * Input   OPEN -> RELEASED         its subscriber has left, or has been failed at once
 *         OPEN -> ABANDONED        the call ended before the input had a subscriber
 * Phase   ACTIVE -> DRAINING       the output is not OPEN, and no more can arrive
 *         DRAINING -> REMOVED      the input is not OPEN either
 * </pre>
 *
 * A graceful close waits for ACTIVE calls only, since a subscriber may never take what a DRAINING
 * one holds.
 */
final class CallStream
    implements OpenCall, ReceiveLane.Owner, SendSubscriber.Listener, InFlightOperation.Owner {
  enum Output {
    OPEN,
    CLOSED,
    RESET
  }

  enum Input {
    OPEN,
    RELEASED,
    ABANDONED
  }

  enum Phase {
    ACTIVE,
    DRAINING,
    REMOVED
  }

  private static final Logger LOG = LoggerFactory.getLogger(CallStream.class);

  private final int id;
  private final String route;
  final CreditedLane sendLane;
  final ReceiveLane receiveLane;
  private final CallTable table;
  private final FrameWriter writer;

  /** Null if this side is the caller. */
  private final @Nullable IncomingCall incoming;

  /** Set on any thread, when the input gets its one subscriber or is abandoned. */
  private final AtomicBoolean claimed = new AtomicBoolean();

  private Output output = Output.OPEN;
  private Input input = Input.OPEN;
  private Phase phase = Phase.ACTIVE;
  private @Nullable SendSubscriber<?> source;

  /** What the peer has requested, until there is a source to ask. */
  private long allowance;

  /** What the peer knows this side to have requested. */
  private long announced;

  CallStream(
      CallTable table,
      FrameWriter writer,
      SendLanes sendLanes,
      ReceiveLanes receiveLanes,
      int id,
      InteractionType type,
      String route,
      @Nullable IncomingCall incoming,
      long allowance,
      long announced) {
    boolean caller = incoming == null;
    this.table = table;
    this.writer = writer;
    this.id = id;
    this.route = route;
    this.incoming = incoming;
    this.allowance = allowance;
    this.announced = announced;
    sendLane = sendLanes.newStream(id, type.content(caller) != ReceiveLane.Content.MANY);
    receiveLane = receiveLanes.newLane(id, type.content(!caller), this);
    claimed.setPlain(caller);
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public CallStream asStream() {
    return this;
  }

  @Override
  public String route() {
    return route;
  }

  @Override
  public int metadataLength() {
    return incoming == null ? 0 : incoming.metadataLength();
  }

  @Override
  public boolean isActive() {
    return phase == Phase.ACTIVE;
  }

  /** Returns a snapshot. Any thread may call this. */
  Lane lane() {
    SendSubscriber<?> sending = source;
    return DefaultLane.ofCall(
        route, 0, sending == null ? 0 : sending.demand(), sendLane, receiveLane);
  }

  /** Notes that the caller's request has left without this stream. */
  void onRequestSent() {
    output = Output.CLOSED;
  }

  /**
   * Sends the reply to a request that came without this stream, and is held until the reply has
   * left.
   */
  void reply(Sender sender, InFlightOperation message, HeldRequest request, QueuedReplies replies) {
    claim();
    onReaderLeft(false);
    receiveLane.adopt(request);
    long length = message.data().length();
    replies.add(length, message.ownArray());
    sender.post(
        sendLane,
        message,
        done -> {
          replies.remove(length, done.ownArray());
          onFinished(done);
        });
  }

  /** Returns true for the first caller only. */
  boolean claim() {
    return !claimed.getAndSet(true);
  }

  boolean isInputAbandoned() {
    return input == Input.ABANDONED;
  }

  /** Sends a source's items, as the peer requests them. */
  <T> void send(
      SendPublishers publishers,
      Publisher<? extends T> items,
      Encoder<? super T> encoder,
      Context context,
      @Nullable QueuedReplies replies) {
    if (output == Output.OPEN) {
      SendSubscriber<T> subscriber =
          publishers.subscriber(sendLane, encoder, allowance, context, replies, this);
      source = subscriber;
      subscriber.start(items);
    }
  }

  /** Notes the end of a message that was posted by itself, which no END follows. */
  @Override
  public void onFinished(InFlightOperation message) {
    PenstockException error = message.error();
    if (output == Output.OPEN && error != null && incoming != null && table.isCut()) {
      // The reply was lost with its endpoint, which is no failure of the handler.
      abort(error, false);
    } else if (output == Output.OPEN && error != null) {
      // A handler waits for its request, and the peer has seen none of this one.
      fail(incoming == null && !message.isBegun() ? Errors.neverStarted(error) : error);
    } else if (output == Output.OPEN) {
      output = Output.CLOSED;
      update();
    }
  }

  @Override
  public void onSent(@Nullable Throwable error) {
    if (error != null) {
      fail(error);
      return;
    }
    output = Output.CLOSED;
    writer.control(Frame.END, id);
    if (claim()) {
      input = Input.ABANDONED;
      onReaderLeft(true);
    }
    update();
  }

  @Override
  public void onEmitted(boolean left) {
    receiveLane.onAnswered(left);
  }

  @Override
  public long roomForGrowth() {
    return table.roomForGrowth();
  }

  @Override
  public void onDemand(long requested) {
    if (requested > announced) {
      writer.sum(Frame.DEMAND, id, requested == Long.MAX_VALUE ? requested : requested - announced);
      announced = requested;
    }
  }

  @Override
  public void onReaderLeft(boolean early) {
    if (early && output != Output.RESET) {
      if (incoming == null) {
        table.writeCancel(id);
        closeOutput(Output.RESET);
      } else if (!receiveLane.isEnded()) {
        writer.control(Frame.STOP, id);
      }
    }
    if (input == Input.OPEN) {
      input = Input.RELEASED;
    }
    receiveLane.discard(null);
    update();
  }

  @Override
  public void onFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.DEMAND -> allow(frame.amount(Long.MAX_VALUE, "a demand"));
      case Frame.END -> onEnd();
      case Frame.STOP -> closeOutput(Output.CLOSED);
      default -> {
        // With no subscriber to tell, as when a caller cancels a stream, the error is not worth
        // making.
        PenstockException error =
            input == Input.RELEASED ? InFlightOperation.WITHDRAWN : ErrorFrame.read(frame);
        if (incoming == null && ErrorFrame.isRefusal(frame, error)) {
          error = Errors.neverStarted(error);
        }
        abort(error, incoming != null && error.reason() == Reason.CANCELLED);
      }
    }
    update();
  }

  /** Notes that the peer sends no more messages. */
  void onEnd() {
    receiveLane.end(null);
    update();
  }

  private void allow(long more) {
    if (source != null) {
      source.allow(more);
    } else {
      allowance = Operators.addCap(allowance, more);
    }
  }

  /** Ends both directions for a fault on this side, and tells the peer. */
  void fail(Throwable error) {
    if (output == Output.RESET) {
      return;
    }
    if (incoming != null) {
      incoming.report(writer, id, error);
    } else if (error instanceof PenstockException known && known.reason() == Reason.APPLICATION) {
      table.writeError(id, known);
    } else {
      LOG.debug("a call of the route '{}' failed on this side", route, error);
      table.writeError(
          id, new PenstockException(Reason.REMOTE_FAILURE, "the caller's source failed: " + error));
    }
    abort(error, false);
  }

  /** Ends the peer's call before its handler has run. */
  void refuse(PenstockException told) {
    if (output != Output.RESET) {
      table.writeRefusal(id, told);
      abort(told, false);
    }
  }

  @Override
  public void cut(PenstockException cause) {
    table.writeCut(id);
    abort(cause, false);
  }

  @Override
  public void abort(Throwable error, boolean atOnce) {
    if (claim()) {
      input = Input.ABANDONED;
    } else if (input == Input.OPEN && (atOnce || receiveLane.carriesRequest())) {
      // A request that still waits must not start a handler whose result nobody could get.
      input = Input.RELEASED;
    }
    if (input == Input.OPEN) {
      // The handler sees why its input ended before the cancellation of its result reaches that.
      receiveLane.end(error);
      closeOutput(Output.RESET);
    } else {
      closeOutput(Output.RESET);
      receiveLane.discard(error);
    }
    update();
  }

  private void closeOutput(Output next) {
    Output before = output;
    // Changed first, because withdrawing a message calls onFinished.
    output = before == Output.RESET ? before : next;
    if (before == Output.OPEN) {
      if (source != null) {
        source.cancel();
      }
      sendLane.withdrawAll(InFlightOperation.WITHDRAWN);
    }
  }

  private void update() {
    if (output != Output.OPEN) {
      receiveLane.onAnswered(true);
    }
    if (phase == Phase.ACTIVE && output != Output.OPEN && receiveLane.isEnded()) {
      phase = Phase.DRAINING;
      table.onInactive(id);
    }
    if (phase == Phase.DRAINING && input != Input.OPEN) {
      phase = Phase.REMOVED;
      table.remove(this);
    }
  }
}
