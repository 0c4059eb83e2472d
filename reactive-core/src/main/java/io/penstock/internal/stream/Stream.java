package io.penstock.internal.stream;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.SourcePump;
import io.penstock.internal.flow.Work;
import io.penstock.internal.message.Inbox;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.message.SendLane;
import io.penstock.internal.wire.Failure;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** One request, stream or channel, on either side. It ends when both its directions have. */
final class Stream implements Inbox.Owner, SourcePump.Listener, Work.Owner {

  final int id;
  final SendLane lane;
  final Inbox inbox;
  private final Streams streams;
  private final Flow flow;
  private final FrameWriter writer;
  private final boolean caller;
  private @Nullable SourcePump<?> pump;

  /** What the peer has requested, until there is a pump to take it. */
  private long allowance;

  /** What the peer knows this side to have requested. */
  private long announced;

  /** Set on any thread, when the incoming direction gets its one subscriber. */
  private final AtomicBoolean claimed = new AtomicBoolean();

  private boolean unclaimed;
  private boolean sent;
  private boolean read;
  private boolean failed;
  private boolean running = true;
  private boolean removed;

  Stream(
      Streams streams,
      Messaging messaging,
      int id,
      boolean caller,
      long allowance,
      long announced) {
    this.streams = streams;
    this.id = id;
    this.caller = caller;
    this.allowance = allowance;
    this.announced = announced;
    flow = messaging.flow();
    writer = messaging.writer();
    lane = messaging.newStreamLane(id);
    inbox = messaging.newStreamInbox(id, this);
    claimed.setPlain(caller);
  }

  /** Returns true for the first caller only. */
  boolean claim() {
    return !claimed.getAndSet(true);
  }

  /** Returns whether the incoming direction was given up before it had a subscriber. */
  boolean isInputDropped() {
    return unclaimed;
  }

  /** Sends the one message of a request or stream. */
  void send(Work message) {
    flow.post(lane, message, this);
  }

  /** Sends a source's items, as the peer requests them. */
  <T> void send(Publisher<? extends T> source, Encoder<? super T> encoder, Context context) {
    if (!sent) {
      SourcePump<T> started = new SourcePump<>(flow, lane, encoder, allowance, context, this);
      pump = started;
      started.start(source);
    }
  }

  @Override
  public void onFinished(Work message) {
    PenstockException error = message.error();
    if (error != null && !sent) {
      fail(error);
    }
    sent = true;
    update();
  }

  @Override
  public void onPumped(@Nullable Throwable error) {
    if (error != null) {
      fail(error);
      return;
    }
    sent = true;
    writer.control(Frame.END, id);
    unclaimed = claim();
    if (unclaimed) {
      onReaderLeft(true);
    }
    update();
  }

  @Override
  public int grow(int window) {
    return streams.grow(window);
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
    if (early && !failed) {
      if (caller) {
        tell(Reason.CANCELLED, "the caller cancelled");
        stopSending();
      } else if (!inbox.isEnded()) {
        writer.control(Frame.STOP, id);
      }
    }
    read = true;
    inbox.discard(null);
    update();
  }

  /** Handles a frame of a type from {@link Frame#DEMAND} to {@link Frame#ERROR}. */
  void onFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.DEMAND -> allow(frame.word(0, Long.MAX_VALUE, "a demand"));
      case Frame.END -> inbox.end(null);
      case Frame.STOP -> stopSending();
      default -> {
        PenstockException error = Failure.read(frame);
        abort(error, !caller && error.reason() == Reason.CANCELLED);
      }
    }
    update();
  }

  private void allow(long more) {
    if (pump != null) {
      pump.allow(more);
    } else {
      allowance = Operators.addCap(allowance, more);
    }
  }

  /** Ends both directions for a fault on this side, and tells the peer. */
  void fail(Throwable error) {
    if (!failed) {
      Failure.write(writer, Frame.ERROR, id, streams.describe(error, caller));
      abort(error, false);
    }
  }

  /**
   * Ends both directions because the endpoint closes, and tells the peer if it is still running.
   */
  void cut(PenstockException cause) {
    if (running) {
      tell(Reason.CLOSED, "the peer closed the endpoint before this stream had ended");
      abort(cause, false);
    }
  }

  private void tell(Reason reason, String text) {
    failed = true;
    Failure.write(writer, Frame.ERROR, id, reason, text);
  }

  /** Ends both directions. The reader gets the error at once, or after the messages that wait. */
  void abort(Throwable error, boolean atOnce) {
    failed = true;
    unclaimed |= claim();
    read |= unclaimed || atOnce;
    if (read) {
      stopSending();
      inbox.discard(error);
    } else {
      // The handler sees why its input ended before the cancellation of its result reaches that.
      inbox.end(error);
      stopSending();
    }
    update();
  }

  private void stopSending() {
    if (!sent) {
      sent = true;
      if (pump != null) {
        pump.cancel();
      }
      lane.withdrawAll(Work.WITHDRAWN);
    }
  }

  private void update() {
    if (running && sent && inbox.isEnded()) {
      running = false;
      streams.onStopped();
    }
    if (!removed && sent && read) {
      removed = true;
      streams.remove(this);
    }
  }
}
