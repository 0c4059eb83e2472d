package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.call.Call;
import io.penstock.call.Lane;
import io.penstock.internal.budget.ExpectedReplies;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.context.Turn;
import io.penstock.internal.operation.Payload;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.receive.CallMessage;
import io.penstock.internal.send.CallLane;
import io.penstock.internal.shared.Loans;
import io.penstock.internal.source.SendSubscriber;
import io.penstock.internal.wire.CallFrame;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * The serving side of one request, stream or channel.
 *
 * <pre>
 * ARRIVING -> WAITING   its metadata and message are whole
 * WAITING -> RUNNING    its replies would have room, so its handler is called
 * RUNNING -> ANSWERED   all was sent, and only a channel's input is still open
 * any -> ENDED          both directions have ended, or either side has failed it
 * </pre>
 *
 * A request that comes in one frame and is answered at once passes all of these within {@link
 * #open}, and is never copied, counted or put in the table.
 *
 * @param <I> what it takes
 * @param <O> what its handler emits
 */
final class IncomingCall<I, O>
    implements OpenCall, SendSubscriber.Listener, InFlightOperation.Owner, Loans.Waiter {
  private enum State {
    ARRIVING,
    WAITING,
    RUNNING,
    ANSWERED,
    ENDED
  }

  final CallTable table;
  private final RouteTable.Route<I, O> route;
  private final int id;
  private State state = State.ARRIVING;
  private boolean listed;
  private boolean answered;

  /** Made when it is first needed, which for most requests is never. */
  private @Nullable Invocation invocation;

  /** Its message, which counts from when it outlives its frame until the first answer. */
  private @Nullable CallMessage request;

  /** Null for as long as its replies need no count. */
  private @Nullable ExpectedReplies replies;

  private @Nullable CallLane lane;

  /** What subscribes to the handler's result: the first for a request, else the second. */
  private @Nullable ReplySubscriber<O> reply;

  private @Nullable SendSubscriber<O> items;

  private @Nullable ChannelInput<I> input;

  /** What goes on with a blocking handler whose turn came while its reply had no room. */
  private @Nullable Runnable onRoomForHandler;

  /** Its metadata as the peer sent it, of which the rest may still be on its way. */
  private byte @Nullable [] metadata;

  private int metadataFilled;

  /** The time that it had left when it came; 0 for no limit. */
  private int millisLeft;

  /**
   * Made from that within its first frame, unless it is answered there, which then reads no clock.
   */
  private @Nullable Deadline deadline;

  IncomingCall(CallTable table, RouteTable.Route<I, O> route, int id) {
    this.table = table;
    this.route = route;
    this.id = id;
  }

  /** Takes the frame that opens it, whose message has been charged unless it is offered. */
  void open(CallFrame head, Frame frame) {
    millisLeft = head.millisLeft();
    int at = frame.bytesAt(head.words());
    int count = frame.bytesLength(head.words());
    if (route.type() != Call.Type.REQUEST) {
      prepareItems(head.demand());
    }
    if (head.metadataLength() > 0) {
      metadata = new byte[head.metadataLength()];
      table.holdMetadata(head.metadataLength());
      list();
    }
    if (count == head.metadataLength() + head.length() && mayStart()) {
      serveInPlace(frame.buffer(), at + takeMetadata(frame.buffer(), at, count), head.length());
      return;
    }
    list();
    request = new CallMessage(table.credits, head.length(), true);
    if (head.isOffered()) {
      request.onOffered(id, route.name(), route.decoder(), this::refuseForMemory);
    } else {
      try {
        request.onCredit().allocate(route.decoder());
      } catch (PenstockException noHeap) {
        refuseForMemory(noHeap);
        return;
      }
    }
    append(frame.buffer(), at, count);
  }

  private void prepareItems(long demand) {
    lane = new CallLane(table.frames, id, false);
    lane.prefaceWith(() -> invocation().answer.writeHeaders());
    items = new SendSubscriber<>(table.sender, lane, route.encoder(), replies(), this);
    items.allow(demand);
    if (route.type() == Call.Type.CHANNEL) {
      input = new ChannelInput<>(this, route.decoder());
    }
    list();
  }

  private ExpectedReplies replies() {
    if (replies == null) {
      replies = new ExpectedReplies(table.context.account, route.history(), this::onRoom);
    }
    return replies;
  }

  private Invocation invocation() {
    if (invocation == null) {
      invocation = new Invocation(this, route, EncodedMetadata.EMPTY);
    }
    return invocation;
  }

  private boolean mayStart() {
    if (table.context.loans.stalls(route.name(), this)) {
      // This wait has no bound, so it keeps no claim that others wait for.
      if (request != null) {
        request.onUnread();
      }
      if (replies != null) {
        replies.close();
      }
      return false;
    }
    table.context.loans.readFor(route.name());
    return (replies == null
            && ExpectedReplies.areNegligible(table.context.account, route.history()))
        || replies().mayStart();
  }

  private void list() {
    if (!listed) {
      listed = true;
      table.add(this);
    }
  }

  /** Takes what these bytes have of the metadata, and returns how much that is. */
  private int takeMetadata(ByteBuffer packet, int at, int count) {
    if (metadata == null || metadataFilled == metadata.length) {
      return 0;
    }
    int taken = Math.min(count, metadata.length - metadataFilled);
    packet.get(at, metadata, metadataFilled, taken);
    metadataFilled += taken;
    if (metadataFilled == metadata.length) {
      invocation = new Invocation(this, route, EncodedMetadata.read(metadata));
    }
    return taken;
  }

  private void append(ByteBuffer packet, int at, int count) {
    int taken = takeMetadata(packet, at, count);
    CallMessage message = requireNonNull(request);
    boolean isDue =
        count > taken
            || (message.length() == 0 && (metadata == null || metadataFilled == metadata.length));
    if (isDue && message.append(packet, at + taken, count - taken)) {
      state = State.WAITING;
      start();
    }
  }

  @Override
  public void onLoansClosed() {
    onRoom();
  }

  private void onRoom() {
    Turn turn = table.context.turn;
    if (state == State.RUNNING && items != null) {
      items.schedule();
    } else if (state == State.RUNNING && onRoomForHandler != null) {
      Runnable resume = onRoomForHandler;
      if (replies().mayStart()) {
        onRoomForHandler = null;
        expectReply();
        resume.run();
      }
    } else if (turn.isOver()) {
      turn.defer(this::onRoom);
    } else if (state == State.WAITING) {
      turn.spend(1);
      start();
    }
  }

  /** Returns whether its reply may lack room. Any thread may call this, as a hint. */
  boolean needsRoom() {
    return !ExpectedReplies.areNegligible(table.context.account, route.history());
  }

  /**
   * Returns whether a handler that has waited may run now. If not, {@code later} runs when it may.
   */
  boolean hasRoomForHandler(Runnable later) {
    if (state == State.RUNNING && !replies().mayStillStart()) {
      onRoomForHandler = later;
      return false;
    }
    expectReply();
    return true;
  }

  private void start() {
    if (isOverdue()) {
      expire();
    } else if (mayStart()) {
      try {
        serve(input == null ? requireNonNull(request).decode(route.decoder()) : null, null);
      } catch (PenstockException undecodable) {
        serve(null, undecodable);
      }
      expectReply();
    }
  }

  private void serveInPlace(ByteBuffer packet, int at, int length) {
    if (input != null) {
      serve(null, null);
      return;
    }
    table.context.counters.countReceived(1, length, length);
    try {
      serve(table.context.decoders.decode(route.decoder(), packet, at, length), null);
    } catch (PenstockException undecodable) {
      serve(null, undecodable);
    }
    if (!answered) {
      list();
      request = new CallMessage(table.credits, length, true).onCredit();
      expectReply();
    } else {
      table.credits.freeRequest(length);
    }
  }

  /** Calls the handler, and subscribes to its result. It throws nothing. */
  private void serve(@Nullable I message, @Nullable PenstockException undecodable) {
    state = State.RUNNING;
    try {
      Publisher<? extends O> result =
          undecodable == null ? callHandler(message) : invocation().rejectUndecodable(undecodable);
      if (items != null) {
        replies().expect(1);
        items.start(result, invocation().context());
        return;
      }
      O known = Publishers.knownValue(result);
      if (known != null) {
        reply(known);
      } else {
        reply = new ReplySubscriber<>(this, invocation().context());
        result.subscribe(reply);
      }
    } catch (Throwable e) {
      onThrown(e);
    }
  }

  private Publisher<? extends O> callHandler(@Nullable I message) {
    if (input != null) {
      return invocation().<Flux<I>, O>invoke(requireNonNull(route.ofMany()), input.asFlux());
    }
    I value = requireNonNull(message);
    return Invocation.isIndirect(table.settings())
        ? invocation().<I, O>invoke(requireNonNull(route.ofOne()), value)
        : Invocation.<I, O>apply(requireNonNull(route.ofOne()), table.endpoint(), value);
  }

  /** Counts the reply that a handler has yet to give. */
  private void expectReply() {
    if (state == State.RUNNING && lane == null && replies != null) {
      replies.expect(1);
    }
  }

  /** Sends the answer to a request. */
  void reply(O value) {
    if (state != State.RUNNING) {
      Operators.onDiscard(value, invocation().context());
      return;
    }
    Encoder<? super O> encoder = route.encoder();
    writeTrailers();
    try {
      int length = encoder instanceof SerializingEncoder ? -1 : CodecRunner.size(value, encoder);
      if (length >= 0 && table.frames.tryReply(id, value, encoder, length)) {
        route.history().onReply(length);
        end(null);
      } else {
        reply(loadReply(value, invocation().context()));
      }
    } catch (PenstockException e) {
      Operators.onDiscard(value, invocation().context());
      fail(e);
    }
  }

  /** Makes an operation of the answer, on any thread. */
  InFlightOperation loadReply(O value, Context context) {
    return new InFlightOperation()
        .load(value, route.encoder())
        .asRequested()
        .onUnsent(table.sender.discarder(context));
  }

  /** The same for an answer that has to wait, or that another thread has handed over. */
  void reply(InFlightOperation message) {
    if (state != State.RUNNING) {
      message.discard();
      return;
    }
    writeTrailers();
    Payload data = message.data();
    list();
    lane = new CallLane(table.frames, id, true);
    onEmitted();
    route.history().onReply((int) data.length());
    // Just before the post, since only what was posted is ever counted out again.
    replies().onQueued(data.length(), data.ownArray());
    table.sender.post(lane, message, this);
    replies().close();
  }

  /** Notes the end of an answer that had to wait. */
  @Override
  public void onFinished(InFlightOperation message) {
    replies().onLeft(message.data().length(), message.data().ownArray());
    PenstockException error = message.error();
    if (error == null) {
      end(null);
    } else if (table.context.loop.visits().isUnderWay()) {
      // Explaining a failure runs the program's onHandlerError.
      table.context.loop.execute(() -> fail(error));
    } else {
      fail(error);
    }
  }

  /** The first answer of any kind releases the request. */
  @Override
  public void onEmitted() {
    answered = true;
    if (request != null) {
      request.release();
      request = null;
    }
  }

  /** Notes the end of the handler's result, which for a request means that it was empty. */
  @Override
  public void onSent(@Nullable Throwable error) {
    if (error != null) {
      fail(error);
    } else if (state == State.RUNNING) {
      state = State.ANSWERED;
      writeTrailers();
      table.context.writer.control(Frame.END, id);
      route.history().onCompleted();
      onEmitted();
      if (input == null || !input.outlivesResult()) {
        end(null);
      } else {
        replies().close();
      }
    }
  }

  @Override
  public boolean isCancelled() {
    return state == State.ENDED;
  }

  /** Notes that a channel's input has ended, or that its subscriber has left. */
  void onInputClosed() {
    if (state == State.ANSWERED) {
      end(null);
    }
  }

  @Override
  public void onFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.PART -> {
        if (state == State.ARRIVING) {
          append(frame.buffer(), frame.bytesAt(0), frame.bytesLength(0));
        }
      }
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
        if (items != null) {
          items.allow(more);
        }
      }
      case Frame.END -> {
        if (input != null) {
          input.end(null);
          onInputClosed();
        }
      }
      // Only a channel's input would show the error, so for other calls it is not worth making.
      case Frame.ERROR -> end(input == null ? null : ErrorFrame.read(frame));
      default -> {}
    }
  }

  /** Fails a call whose handler, or whose result, has thrown. */
  void onThrown(Throwable error) {
    table.context.loop.recovery().onCallbackThrew(error);
    fail(Errors.unmarked(Exceptions.unwrap(error)));
  }

  private void writeTrailers() {
    if (invocation != null) {
      invocation.answer.writeAll();
    }
  }

  @Override
  public @Nullable Deadline deadline() {
    if (deadline == null && millisLeft > 0) {
      deadline = Deadline.after(TimeUnit.MILLISECONDS.toNanos(millisLeft));
    }
    return deadline;
  }

  private boolean isOverdue() {
    return deadline != null && deadline.isOver();
  }

  @Override
  public void expire() {
    PenstockException error = Deadline.error(route.name());
    table.writeError(id, error);
    end(error);
  }

  private void fail(Throwable error) {
    if (state == State.RUNNING && isOverdue()) {
      table
          .settings()
          .failures()
          .logLate(requireNonNull(invocation().context().get(Call.class)), error);
      expire();
      return;
    }
    if (state == State.RUNNING) {
      writeTrailers();
      invocation().report(table.context.writer, id, error);
    }
    end(error);
  }

  private void refuseForMemory(PenstockException cause) {
    PenstockException told =
        new PenstockException(
            cause.reason(), "the peer could not take the request: " + cause.getMessage());
    ErrorFrame.refuse(table.context.writer, id, told);
    end(told);
  }

  @Override
  public void abort(PenstockException cause, boolean tellPeer) {
    if (tellPeer) {
      table.writeClosed(id);
    }
    end(cause);
  }

  /**
   * Ends both directions. The handler's code hears of it from tasks of its own. A full heap may cut
   * this short, so each step can be repeated and the call leaves the table last.
   */
  private void end(@Nullable Throwable cause) {
    if (state == State.ENDED && !listed) {
      return;
    }
    state = State.ENDED;
    table.context.loans.leave(route.name(), this);
    if (invocation != null) {
      invocation.answer.close();
    }
    onEmitted();
    // The handler sees why its input ended before the cancellation of its result reaches that.
    if (input != null) {
      input.end(cause);
    }
    if (items != null) {
      items.cancel();
    } else if (lane != null) {
      lane.withdrawAll(InFlightOperation.WITHDRAWN);
    }
    if (reply != null) {
      reply.cancel();
      // A call that has waited is old to the collector, and would keep its request long after its
      // end.
      reply = null;
    }
    if (replies != null) {
      replies.close();
    }
    if (listed) {
      int held = metadata == null ? 0 : metadata.length;
      metadata = null;
      table.holdMetadata(-held);
      table.remove(this);
      listed = false;
    }
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public String route() {
    return route.name();
  }

  @Override
  public Lane lane() {
    CallMessage message = request;
    return DefaultLane.ofCall(
        route.name(),
        table,
        items,
        lane,
        message != null && state == State.WAITING ? message.length() : 0);
  }

  @Override
  public @Nullable CallReader<?> reader() {
    return input == null ? null : input.reader();
  }
}
