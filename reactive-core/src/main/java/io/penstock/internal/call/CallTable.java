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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One endpoint's open calls by stream id, and the memory that their windows share. */
public final class CallTable {

  private static final Logger LOG = LoggerFactory.getLogger(CallTable.class);
  private static final List<InteractionType> TYPES = List.of(InteractionType.values());

  private final FrameWriter writer;
  private final SendLanes sendLanes;
  private final ReceiveLanes receiveLanes;
  private final Lifecycle lifecycle;
  private final Responder responder;
  private final ConnectionLimits own;
  private final RouteTable routes;
  private final Supplier<Endpoint> endpoint;
  private final long memory;
  private final int firstId;
  private final Map<Integer, CallStream> open = new HashMap<>();
  private int nextId;
  private int count;
  private int active;

  /** The calls of an ended endpoint that still hold messages. */
  private List<CallStream> leftovers = List.of();

  private boolean warned;

  /** Creates the streams of an endpoint. The connector's have even ids, the acceptor's odd ones. */
  public CallTable(
      FrameWriter writer,
      SendLanes sendLanes,
      ReceiveLanes receiveLanes,
      Lifecycle lifecycle,
      Responder responder,
      ConnectionLimits own,
      RouteTable routes,
      Supplier<Endpoint> endpoint,
      long memory,
      boolean connector) {
    this.writer = writer;
    this.sendLanes = sendLanes;
    this.receiveLanes = receiveLanes;
    this.lifecycle = lifecycle;
    this.responder = responder;
    this.own = own;
    this.routes = routes;
    this.endpoint = endpoint;
    this.memory = memory;

    firstId = Frame.FIRST_STREAM + (connector ? 0 : 1);
    nextId = firstId;
  }

  CallStream open(InteractionType type, byte[] route, long demand) {
    RouteTable.check(route);
    lifecycle.checkOpen();
    writer.checkNotCongested();
    checkRoom("this side");
    int id;
    // Ids wrap around, and a long call may still have one from the last time.
    do {
      id = nextId;
      nextId = id >= Integer.MAX_VALUE - 1 ? firstId : id + 2;
    } while (open.containsKey(id));
    OpenFrame.write(writer, id, type.ordinal(), demand, route);
    return add(new CallStream(this, writer, sendLanes, receiveLanes, id, type, true, 0, demand));
  }

  private void checkRoom(String who) {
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

  private CallStream add(CallStream stream) {
    open.put(stream.id, stream);
    count++;
    active++;
    return stream;
  }

  /** Handles a frame of a type from {@link Frame#OPEN} to {@link Frame#ERROR}. */
  public void onFrame(Frame frame) {
    if (frame.type() == Frame.OPEN) {
      onOpen(frame);
    } else {
      CallStream stream = open.get(frame.lane());
      if (stream != null) {
        stream.onFrame(frame);
      }
    }
  }

  private void onOpen(Frame frame) {
    int id = frame.lane();
    if (id < Frame.FIRST_STREAM || (id & 1) == (firstId & 1) || open.containsKey(id)) {
      throw Frame.violation("a new stream with id " + id + ", which is not its to use");
    }
    OpenFrame call = OpenFrame.read(frame, TYPES.size() - 1);
    InteractionType type = TYPES.get(call.type());
    RouteTable.Route<?, ?> route;
    try {
      if (lifecycle.isRefusing()) {
        throw new PenstockException(
            Reason.CLOSED, "the peer is closing the endpoint, and takes no new streams");
      }
      route = routes.find(type, call.route());
      checkRoom("the peer");
    } catch (PenstockException e) {
      ErrorFrame.write(writer, Frame.ERROR, id, e);
      return;
    }
    CallStream stream =
        add(
            new CallStream(
                this,
                writer,
                sendLanes,
                receiveLanes,
                id,
                type,
                false,
                call.demand(),
                type == InteractionType.CHANNEL ? 0 : Long.MAX_VALUE));
    responder.serve(stream, route);
  }

  /** Returns null for a stream that has ended, whose late frames are dropped. */
  public @Nullable ReceiveLane receiveLane(int id) {
    CallStream stream = open.get(id);
    return stream == null ? null : stream.receiveLane;
  }

  /** Returns null for a stream that has ended, whose late frames are dropped. */
  public @Nullable CreditedLane sendLane(int id) {
    CallStream stream = open.get(id);
    return stream == null ? null : stream.sendLane;
  }

  /** Returns what is left of the quarter of the memory that growth may take. */
  long roomForGrowth() {
    return Math.min(memory / 4, memory - (long) count * own.streamWindow())
        - receiveLanes.streamGrowth();
  }

  /** Returns what the peer is told of an error on this side. */
  PenstockException describe(Throwable error, boolean caller) {
    if (error instanceof PenstockException own && own.reason() == Reason.APPLICATION) {
      return own;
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

  void onInactive() {
    if (--active == 0) {
      lifecycle.onIdle();
    }
  }

  void remove(CallStream stream) {
    if (open.remove(stream.id, stream)) {
      count--;
    }
  }

  /** Returns how many streams hold a window. */
  public int count() {
    return count;
  }

  /** Returns whether no stream has anything more to send or to expect. */
  public boolean isIdle() {
    return active == 0;
  }

  /** Fails the streams that a graceful close cannot wait for. */
  public void cut(PenstockException cause) {
    List.copyOf(open.values()).forEach(stream -> stream.cut(cause));
  }

  /** Fails all streams of an endpoint that has ended: at once, or after what has arrived. */
  public void failAll(PenstockException cause, boolean atOnce) {
    List.copyOf(open.values()).forEach(stream -> stream.abort(cause, atOnce));
    leftovers = open.values().stream().filter(stream -> stream.receiveLane.hasUnread()).toList();
    leftovers.forEach(stream -> stream.receiveLane.orphan());
    open.clear();
    count = 0;
  }

  /** Drops the messages that outlived the endpoint, and fails their subscribers. */
  public void discardLeftovers(PenstockException cause) {
    leftovers.forEach(stream -> stream.abort(cause, true));
    leftovers = List.of();
  }
}
