package io.penstock.internal.call;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.send.CreditedLane;
import io.penstock.internal.send.Lifecycle;
import io.penstock.internal.send.SendLanes;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.OpenFrame;
import io.penstock.spi.os.Sizes;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One endpoint's open calls by stream id, and the memory that their windows share. */
public final class CallTable {
  private static final Logger LOG = LoggerFactory.getLogger(CallTable.class);

  private final FrameWriter writer;
  private final SendLanes sendLanes;
  private final ReceiveLanes receiveLanes;
  private final Lifecycle lifecycle;
  private final ConnectionLimits own;
  private final Supplier<Endpoint> endpoint;
  private final long memory;
  private final int firstId;
  private final CallMap open;

  /** The calls of an ended endpoint that still hold messages. */
  private List<CallStream> leftovers = List.of();

  private int nextId;
  private int count;
  private int active;
  private boolean ended;
  private boolean warned;

  /** Creates the calls of an endpoint. The connector's have even ids, the acceptor's odd ones. */
  public CallTable(
      FrameWriter writer,
      SendLanes sendLanes,
      ReceiveLanes receiveLanes,
      Lifecycle lifecycle,
      ConnectionLimits own,
      Supplier<Endpoint> endpoint,
      long memory,
      boolean connector) {
    this.writer = writer;
    this.sendLanes = sendLanes;
    this.receiveLanes = receiveLanes;
    this.lifecycle = lifecycle;
    this.own = own;
    this.endpoint = endpoint;
    this.memory = memory;
    firstId = Frame.FIRST_STREAM + (connector ? 0 : 1);
    nextId = firstId;
    open = new CallMap(firstId);
  }

  /** Returns the id for a call of this side, or throws why it can make none. */
  int newId() {
    lifecycle.checkOpen();
    writer.checkNotCongested();
    checkRoom("this side");
    int id;
    // Ids wrap around, and a long call may still have one from the last time.
    do {
      id = nextId;
      nextId = id >= Integer.MAX_VALUE - 1 ? firstId : id + 2;
    } while (open.get(id) != null);
    return id;
  }

  /** Opens a call of this side as a stream, and tells the peer. */
  CallStream open(int id, InteractionType type, byte[] route, long demand) {

    OpenFrame.write(writer, id, type.ordinal(), demand, route);
    return add(newStream(id, type, true, 0, demand));
  }

  /** Throws a violation unless the peer may open a call with this id. */
  void checkPeersId(int id) {
    if (id < Frame.FIRST_STREAM || (id & 1) == (firstId & 1) || open.get(id) != null) {
      throw Frame.violation("a new stream with id " + id + ", which is not its to use");
    }
  }

  /** Throws what the peer is told if this side is closing. */
  void checkAccepting() {
    if (lifecycle.isRefusing()) {
      throw new PenstockException(
          Reason.CLOSED, "the peer is closing the endpoint, and takes no new streams");
    }
  }

  /** Tells the peer why its call has ended. */
  void writeError(int id, PenstockException error) {
    ErrorFrame.write(writer, Frame.ERROR, id, error);
  }

  void writeCancel(int id) {
    ErrorFrame.write(writer, Frame.ERROR, id, Reason.CANCELLED, "the caller cancelled");
  }

  void writeCut(int id) {
    ErrorFrame.write(
        writer,
        Frame.ERROR,
        id,
        Reason.CLOSED,
        "the peer closed the endpoint before this stream had ended");
  }

  /** Throws if the calls' windows leave no room for one more. */
  void checkRoom(String who) {
    if ((count + 1L) * own.streamWindow() + receiveLanes.streamGrowth() > memory) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          who
              + " has "
              + count
              + " streams open on this endpoint, whose windows use up its "
              + Sizes.format(memory)
              + "; let some end, or raise streamMemory there");
    }
  }

  /**
   * Returns a stream that is not in the table yet. Its peer has requested {@code allowance}, and
   * knows of {@code announced}.
   */
  CallStream newStream(
      int id, InteractionType type, boolean caller, long allowance, long announced) {
    return new CallStream(
        this, writer, sendLanes, receiveLanes, id, type, caller, allowance, announced);
  }

  <C extends OpenCall> C add(C call) {
    open.put(call.id(), call);
    count++;
    active++;
    return call;
  }

  /** Puts a stream in the place of a request's record. */
  CallStream upgrade(int id, boolean caller) {
    CallStream stream = newStream(id, InteractionType.REQUEST, caller, 1, Long.MAX_VALUE);
    open.put(id, stream);
    return stream;
  }

  @Nullable OpenCall get(int id) {
    return open.get(id);
  }

  /** Handles a frame of a type from {@link Frame#DEMAND} to {@link Frame#ERROR}. */
  public void onFrame(Frame frame) {
    OpenCall call = open.get(frame.lane());
    if (call != null) {
      call.onFrame(frame);
    }
  }

  /** Returns null for a call that takes no more messages, whose late frames are dropped. */
  public @Nullable ReceiveLane receiveLane(int id) {
    OpenCall call = open.get(id);
    CallStream stream = call == null ? null : call.asStream();
    return stream == null ? null : stream.receiveLane;
  }

  /** Returns null for a call that sends on no lane, whose late frames are dropped. */
  public @Nullable CreditedLane sendLane(int id) {
    return open.get(id) instanceof CallStream stream ? stream.sendLane : null;
  }

  /** Returns what is left of the quarter of the memory that growth may take. */
  long roomForGrowth() {
    return Math.min(memory / 4, memory - (long) count * own.streamWindow())
        - receiveLanes.streamGrowth();
  }

  /** Returns what the peer is told of an error on this side. */
  PenstockException describe(Throwable error, boolean caller) {
    if (error instanceof PenstockException known && known.reason() == Reason.APPLICATION) {
      return known;
    }
    if (caller || warned) {
      LOG.debug("{}: a stream failed", endpoint.get(), error);
    } else {
      warned = true;
      LOG.warn(
          "{}: a handler failed; this endpoint's later ones log at DEBUG", endpoint.get(), error);
    }
    return new PenstockException(
        Reason.REMOTE_FAILURE,
        (caller ? "the caller's source" : "the peer's handler") + " failed: " + error);
  }

  /** Notes that a call has nothing more to send or to expect. */
  void onInactive() {
    if (--active == 0) {
      lifecycle.onIdle();
    }
  }

  void remove(int id) {
    // A leftover is removed when its subscriber is done, and was taken off the count before.
    if (!ended) {
      open.remove(id);
      count--;
    }
  }

  /** Returns how many calls hold a window. */
  public int count() {
    return count;
  }

  /** Returns whether no call has anything more to send or to expect. */
  public boolean isIdle() {
    return active == 0;
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    open.trim();
  }

  /** Fails the calls that a graceful close cannot wait for. */
  public void cut(PenstockException cause) {
    open.values().forEach(call -> call.cut(cause));
  }

  /** Fails all calls of an endpoint that has ended: at once, or after what has arrived. */
  public void failAll(PenstockException cause, boolean atOnce) {
    open.values().forEach(call -> call.abort(cause, atOnce));
    leftovers =
        open.values().stream()
            .map(OpenCall::asStream)
            .filter(Objects::nonNull)
            .filter(stream -> stream.receiveLane.hasUnread())
            .toList();
    leftovers.forEach(stream -> stream.receiveLane.orphan());
    ended = true;
    open.clear();
    count = 0;
  }

  /** Drops the messages that outlived the endpoint, and fails their subscribers. */
  public void discardLeftovers(PenstockException cause) {
    leftovers.forEach(stream -> stream.abort(cause, true));
    leftovers = List.of();
  }
}
