package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import io.penstock.call.Lane;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.EncodedValue;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.reactor.Blocked;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.receive.CallMessage;
import io.penstock.internal.send.CallLane;
import io.penstock.internal.source.SendSubscriber;
import io.penstock.internal.wire.CallFrame;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.EncodedRoute;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/**
 * The calling side of one request, stream or channel, and the subscription to what it answers.
 *
 * <p>It is in the table from its start until both directions have ended. Its input ends with the
 * reply or an {@code END}, and its output once the opening has left, or for a channel once the
 * source has ended or the peer wants no more. An error or a cancel ends both.
 *
 * @param <I> what it sends
 * @param <O> what it emits
 */
final class OutgoingCall<I, O> extends CallReader<O>
    implements OpenCall, CallFrame.Head, InFlightOperation.Owner, SendSubscriber.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(OutgoingCall.class);

  /** What a program asked for, which each of its subscribers repeats. */
  record Spec<I, O>(
      CallTable table,
      Call.Type type,
      String route,
      CallOptions options,
      @Nullable I message,
      @Nullable Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder)
      implements Consumer<CoreSubscriber<? super O>> {
    @Override
    public void accept(CoreSubscriber<? super O> subscriber) {
      Consumer<Endpoint> listener = options.listeners().onEndpoint();
      if (listener != null) {
        try {
          listener.accept(table.endpoint());
        } catch (Throwable e) {
          Operators.error(subscriber, e);
          return;
        }
      }
      new OutgoingCall<>(this, subscriber).subscribe();
    }

    Spec<I, O> withoutMessage() {
      return new Spec<>(table, type, route, CallOptions.NONE, null, messages, encoder, decoder);
    }

    /** Returns the call for any options. Its message may be reused once this has returned. */
    Function<CallOptions, Flux<O>> encodedNow(Blocked blocked) {
      if (message == null || message instanceof EncodedValue) {
        return other ->
            Publishers.flux(
                blocked.waitFor(
                    new Spec<I, O>(
                        table, type, route, other, message, messages, encoder, decoder)));
      }
      try {
        byte[] bytes = CodecRunner.toArray(message, encoder);
        return other ->
            Publishers.flux(
                blocked.waitFor(
                    new Spec<byte[], O>(
                        table, type, route, other, bytes, null, ByteArrayCodec.INSTANCE, decoder)));
      } catch (PenstockException e) {
        return other -> Flux.error(Errors.neverStarted(e));
      }
    }
  }

  private final String route;
  private @Nullable EncodedRoute encodedRoute;

  /** Dropped once the opening has left, so that a call which waits does not keep its message. */
  private @Nullable Spec<I, O> spec;

  /** The opening, unless it has left or can be written at once. */
  private @Nullable InFlightOperation opening;

  private @Nullable CallLane lane;

  /** A channel's source, until it has ended. */
  private @Nullable SendSubscriber<I> source;

  /** A reply that came before it was requested. */
  private @Nullable CallMessage unread;

  /** Its id while it is in the table, and otherwise 0. */
  private int id;

  private boolean peerKnows;

  private final @Nullable Deadline deadline;
  private final @Nullable AnswerListeners listeners;

  /** The time left when the clock was last read for it, rounded up; 0 if it has not been. */
  private int millisLeft;

  private OutgoingCall(Spec<I, O> spec, CoreSubscriber<? super O> subscriber) {
    super(spec.table(), subscriber, spec.decoder(), spec.type() == Call.Type.REQUEST);
    this.spec = spec;
    route = spec.route();
    CallOptions options = spec.options();
    Deadline given = options.givenIn(context());
    deadline = options.deadlineWithin(given);
    listeners = AnswerListeners.of(options.listeners());
    // A deadline that it has only just set itself needs no second look at the clock.
    millisLeft = deadline != null && given == null ? toMillis(options.timeoutNanos()) : 0;
  }

  private void subscribe() {
    boolean direct = table.context.isDirect();
    millisLeft = direct ? millisLeft : 0;
    // An encoder may be slow, or block, so it runs before this thread could hold the loop.
    if (!direct && !ByteArrayCodec.is(requireNonNull(spec).encoder())) {
      beforeHandOver();
    }
    open(direct, table.context.pollable);
  }

  @Override
  public void beforeHandOver() {
    if (opening == null) {
      opening = loadOpening();
      table.sender.handoff.handOver(opening);
      if (opening.error() != null) {
        // Nothing bounds the calls that wait to hear of their refusal.
        spec = requireNonNull(spec).withoutMessage();
      }
    }
  }

  private InFlightOperation loadOpening() {
    Spec<I, O> call = requireNonNull(spec);
    InFlightOperation op = new InFlightOperation().withMetadata(call.options().metadata().length());
    I message = call.message();
    return message == null
        ? op.load(new byte[0], ByteArrayCodec.INSTANCE)
        : op.load(message, call.encoder());
  }

  @Override
  protected void start() {
    Spec<I, O> call = requireNonNull(spec);
    try {
      encodedRoute = table.routes.encode(route);
      if (deadline != null && millisLeft == 0) {
        long left = deadline.leftNanos();
        if (left <= 0) {
          throw Deadline.error(route);
        }
        millisLeft = toMillis(left);
      }
      id = table.add(this);
      if (!trySendAtOnce(call)) {
        post(call);
      }
    } catch (PenstockException e) {
      close(Errors.neverStarted(e));
    }
  }

  /** A value that is serialized to learn its size must be kept so, and takes the other way. */
  private boolean trySendAtOnce(Spec<I, O> call) {
    I message = call.message();
    if (message == null
        || opening != null
        || call.encoder() instanceof SerializingEncoder
        || !table.frames.tryCall(id, this, message, call.encoder())) {
      return false;
    }
    spec = null;
    if (!isReply()) {
      announceDemand();
    }
    return true;
  }

  private void post(Spec<I, O> call) {
    CallLane own = new CallLane(table.frames, id, this);
    lane = own;
    if (call.type() == Call.Type.CHANNEL) {
      source = new SendSubscriber<>(table.sender, own, call.encoder(), null, this);
    }
    opening = opening != null ? opening : loadOpening();
    table.sender.post(own, opening, this);
  }

  /** Notes the end of the opening. */
  @Override
  public void onFinished(InFlightOperation op) {
    PenstockException error = op.error();
    opening = null;
    if (id != 0 && error != null) {
      cancelAtPeer();
      close(op.isBegun() ? error : Errors.neverStarted(error));
    } else if (id != 0) {
      // A channel's source is user code, and is subscribed to from a task.
      signal();
    }
  }

  @Override
  protected void drain() {
    if (id != 0 && opening == null) {
      startSource();
      if (!isReply() && !isEnded()) {
        announceDemand();
      }
    }
    if (unread != null) {
      if (hasDemand() && !stalls()) {
        onWhole(takeUnread());
      }
    } else if (isEnded()) {
      signalEnd();
    }
  }

  private void startSource() {
    Spec<I, O> call = spec;
    spec = null;
    if (call != null && source != null) {
      source.start(requireNonNull(call.messages()), context());
    }
  }

  @Override
  public void onSent(@Nullable Throwable error) {
    source = null;
    if (error == null) {
      table.context.writer.control(Frame.END, id);
      leaveIfDone();
      return;
    }
    if (isEnded()) {
      LOG.warn(
          "the source of a channel to '{}' failed after its subscriber had completed, so the peer got only part of it",
          route,
          error);
    }
    table.writeError(id, describe(error));
    close(error);
  }

  private PenstockException describe(Throwable ofSource) {
    return Errors.isAnswer(ofSource)
        ? (PenstockException) ofSource
        : new PenstockException(
            Reason.REMOTE_FAILURE, "the caller's source failed; the caller has the cause");
  }

  /** A channel's output goes on after its subscriber has completed. */
  @Override
  public boolean isCancelled() {
    return isOver() && !isEnded();
  }

  /** Takes a reply that came in one frame, and has been requested. */
  void onReply(ByteBuffer packet, int at, int length) {
    leaveTable();
    try {
      onMessage(packet, at, length);
      end(null);
    } catch (Error e) {
      // It has left the table, so the endpoint's end would not reach it.
      loop.recovery().onThrown(this, e);
    }
  }

  @Override
  void onWhole(CallMessage message) {
    if (!isReply()) {
      super.onWhole(message);
      return;
    }
    leaveTable();
    try {
      takeOrKeep(message);
    } catch (Error e) {
      // As in onReply.
      loop.recovery().onThrown(this, e);
      message.release();
    }
  }

  private void takeOrKeep(CallMessage reply) {
    if ((hasDemand() && !stalls()) || isOver()) {
      super.onWhole(reply);
      end(null);
    } else {
      reply.onUnread();
      unread = reply;
      table.addUnread(this);
    }
  }

  private CallMessage takeUnread() {
    CallMessage message = requireNonNull(unread);
    unread = null;
    table.removeUnread(this);

    return message;
  }

  /** Fails a call whose reply has not been taken. */
  void dropUnread(PenstockException cause) {
    takeUnread().release();
    endInput(cause);
  }

  @Override
  public void onFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.GRANT -> {
        if (lane != null) {
          lane.onGrant();
        }
      }
      case Frame.PAUSE -> {
        if (lane != null) {
          lane.onPause(frame);
        }
      }
      case Frame.DEMAND -> {
        long more = frame.amount(Long.MAX_VALUE, "a demand");
        if (source != null) {
          source.allow(more);
        }
      }
      case Frame.END -> {
        endInput(null);
        leaveIfDone();
      }
      case Frame.HEADERS, Frame.TRAILERS -> onAnswerMetadata(frame);
      case Frame.STOP -> {
        stopSource();
        leaveIfDone();
      }
      case Frame.ERROR -> {
        PenstockException error = ErrorFrame.read(frame);
        close(ErrorFrame.isRefusal(frame, error) ? Errors.neverStarted(error) : error);
      }
      default -> {}
    }
  }

  private void onAnswerMetadata(Frame frame) {
    Runnable telling = listeners == null || isOver() ? null : listeners.onFrame(frame);
    if (telling != null) {
      try {
        telling.run();
      } catch (Throwable e) {
        fail(e);
      }
    }
  }

  @Override
  public @Nullable Deadline deadline() {
    return deadline;
  }

  @Override
  public int millisLeft() {
    // One that has a lane may have waited in it.
    return deadline == null || lane == null ? millisLeft : toMillis(deadline.leftNanos());
  }

  private static int toMillis(long nanos) {
    return (int) Math.max(1, (nanos + 999_999) / 1_000_000);
  }

  @Override
  public void expire() {
    PenstockException error = Deadline.error(route);
    if (unread != null) {
      dropUnread(error);
      return;
    }
    if (peerKnows) {
      table.writeError(id, error);
    }
    close(peerKnows ? error : Errors.neverStarted(error));
  }

  @Override
  public void abort(PenstockException cause, boolean tellPeer) {
    if (tellPeer && peerKnows) {
      table.writeClosed(id);
    }
    close(opening != null && !opening.isBegun() ? Errors.neverStarted(cause) : cause);
  }

  @Override
  public void cancel() {
    super.cancel();
    SendSubscriber<I> sending = source;
    if (sending != null) {
      sending.onCancelled();
    }
  }

  @Override
  protected void stop() {
    if (unread != null) {
      takeUnread().release();
    }
    dropArriving();
    cancelAtPeer();
    leaveTable();
  }

  private void cancelAtPeer() {
    if (id != 0 && peerKnows) {
      ErrorFrame.write(
          table.context.writer, Frame.ERROR, id, Reason.CANCELLED, "the caller cancelled");
    }
  }

  /** Ends both directions. */
  private void close(Throwable error) {
    endInput(error);
    leaveTable();
  }

  private void leaveIfDone() {
    if (isEnded() && source == null) {
      leaveTable();
    }
  }

  /** Stops the output too. What has not begun to leave is withdrawn, and leaves nothing behind. */
  private void leaveTable() {
    if (id != 0) {
      table.remove(this);
      id = 0;
    }
    spec = null;
    stopSource();
    InFlightOperation op = opening;
    if (op != null && lane == null) {
      op.discard();
      opening = null;
    } else if (op != null) {
      table.sender.withdraw(op);
    }
  }

  private void stopSource() {
    if (source != null) {
      source.cancel();
      source = null;
    }
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public String route() {
    return route;
  }

  @Override
  public Lane lane() {
    CallMessage reply = unread;
    return DefaultLane.ofCall(route, table, source, lane, reply == null ? 0 : reply.length());
  }

  @Override
  public CallReader<?> reader() {
    return this;
  }

  @Override
  public Call.Type type() {
    return requireNonNull(spec).type();
  }

  @Override
  public EncodedRoute encodedRoute() {
    return requireNonNull(encodedRoute);
  }

  @Override
  public EncodedMetadata metadata() {
    return requireNonNull(spec).options().metadata();
  }

  @Override
  public long takeFirstDemand(long most) {
    peerKnows = true;
    return isReply() ? 1 : takeDemand(most);
  }
}
