package io.penstock.internal.call;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Lane;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.reactor.Errors;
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
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One endpoint's open calls by stream id, and the memory that their windows share. */
public final class CallTable {

  private final FrameWriter writer;
  private final SendLanes sendLanes;
  private final ReceiveLanes receiveLanes;
  private final Lifecycle lifecycle;
  private final ConnectionLimits own;
  private final MemoryAccount account;
  private final long memory;
  private final int firstId;
  private final CallMap open;

  /** The calls of an ended endpoint that still hold messages. */
  private List<CallStream> leftovers = List.of();

  private int nextId;
  private int count;
  private int active;

  /** How many of the active calls are the peer's. */
  private int serving;

  private long metadataBytes;
  private volatile @Nullable Runnable beforeRefusal;
  private @Nullable Runnable whenServed;
  private boolean ended;

  /** Creates the calls of an endpoint. The connector's have even ids, the acceptor's odd ones. */
  public CallTable(
      FrameWriter writer,
      SendLanes sendLanes,
      ReceiveLanes receiveLanes,
      Lifecycle lifecycle,
      ConnectionLimits own,
      MemoryAccount account,
      long memory,
      boolean connector) {
    this.writer = writer;
    this.sendLanes = sendLanes;
    this.receiveLanes = receiveLanes;
    this.lifecycle = lifecycle;
    this.own = own;
    this.account = account;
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
  CallStream open(int id, InteractionType type, String route, long demand) {
    OpenFrame.write(writer, id, type.ordinal(), demand, RouteTable.encode(route));
    return add(newStream(id, type, route, null, 0, demand));
  }

  private boolean isPeers(int id) {
    return (id & 1) != (firstId & 1);
  }

  /** Throws a violation unless the peer may open a call with this id. */
  void checkPeersId(int id) {
    if (id < Frame.FIRST_STREAM || !isPeers(id) || open.get(id) != null) {
      throw Frame.violation("a new stream with id " + id + ", which is not its to use");
    }
  }

  /**
   * Refuses the peer's calls from now on, and still makes its own. Any thread may call this. {@code
   * notice} runs on the progress thread before each refusal, so that a caller knows why before it
   * hears of one.
   */
  public void refuseIncoming(Runnable notice) {
    beforeRefusal = notice;
  }

  /** Runs a task, which must run no user code, as soon as no call of the peer's is active. */
  public void whenServed(Runnable task) {
    if (serving == 0) {
      task.run();
    } else {
      whenServed = task;
    }
  }

  /** Throws what the peer is told if this side is closing. */
  void checkAccepting() {
    Runnable notice = beforeRefusal;
    if (notice != null || lifecycle.isRefusing()) {
      if (notice != null) {
        notice.run();
      }
      throw new PenstockException(
          Reason.CLOSED, "the peer is closing the endpoint, and takes no new streams");
    }
  }

  /** Returns whether the endpoint lets no work go on. */
  boolean isCut() {
    return lifecycle.isCut();
  }

  /** Tells the peer why its call has ended. */
  void writeError(int id, PenstockException error) {
    ErrorFrame.write(writer, Frame.ERROR, id, error);
  }

  /** Tells the peer that its call never started, and why. */
  void writeRefusal(int id, PenstockException error) {
    ErrorFrame.refuse(writer, id, error);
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
    if ((count + 1L) * own.streamWindow() + receiveLanes.streamGrowth() + metadataBytes > memory) {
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
   * Returns a stream that is not in the table yet, which is this side's unless it is {@code
   * incoming}. Its peer has requested {@code allowance}, and knows of {@code announced}.
   */
  CallStream newStream(
      int id,
      InteractionType type,
      String route,
      @Nullable IncomingCall incoming,
      long allowance,
      long announced) {
    return new CallStream(
        this, writer, sendLanes, receiveLanes, id, type, route, incoming, allowance, announced);
  }

  <C extends OpenCall> C add(C call) {
    open.put(call.id(), call);
    count++;
    active++;
    if (isPeers(call.id())) {
      serving++;
      holdMetadata(call.metadataLength());
    }
    return call;
  }

  private void holdMetadata(long length) {
    if (length != 0) {
      metadataBytes += length;
      account.hold(length);
    }
  }

  /** Puts a stream in the place of a request's record. */
  CallStream upgrade(int id, String route, @Nullable IncomingCall incoming) {
    CallStream stream = newStream(id, InteractionType.REQUEST, route, incoming, 1, Long.MAX_VALUE);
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

  /** Notes that a call has nothing more to send or to expect. */
  void onInactive(int id) {
    if (isPeers(id) && --serving == 0) {
      onServed();
    }
    if (--active == 0) {
      lifecycle.onIdle();
    }
  }

  private void onServed() {
    if (whenServed != null) {
      whenServed.run();
      whenServed = null;
    }
  }

  void remove(OpenCall call) {
    // A leftover is removed when its subscriber is done, and was taken off the count before.
    if (!ended) {
      open.remove(call.id());
      count--;
      holdMetadata(-call.metadataLength());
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

  /** Returns a snapshot of each call. Any thread may call this. */
  public List<Lane> lanes(int firstWindow) {
    return open.snapshot().stream()
        .map(
            call ->
                call instanceof CallStream stream
                    ? stream.lane()
                    : DefaultLane.ofCall(call.route(), firstWindow, 0, null, null))
        .toList();
  }

  /** Returns how many calls are active on each route. */
  public Map<String, Integer> activeByRoute() {
    Map<String, Integer> routes = new TreeMap<>();
    open.values().stream()
        .filter(OpenCall::isActive)
        .forEach(call -> routes.merge(call.route(), 1, Integer::sum));
    return routes;
  }

  /**
   * Fails the calls that a graceful close cannot wait for. The peer may have said that this side's
   * {@code neverStarted}.
   */
  public void cut(PenstockException cause, boolean neverStarted) {
    for (OpenCall call : open.values()) {
      if (call.isActive()) {
        call.cut(neverStarted && !isPeers(call.id()) ? Errors.neverStarted(cause) : cause);
      }
    }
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
    holdMetadata(-metadataBytes);
    onServed();
  }

  /** Drops the messages that outlived the endpoint, and fails their subscribers. */
  public void discardLeftovers(PenstockException cause) {
    leftovers.forEach(stream -> stream.abort(cause, true));
    leftovers = List.of();
  }
}
