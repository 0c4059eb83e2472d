package io.penstock.internal.call;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Lane;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.pending.Sender;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.receive.CallCredits;
import io.penstock.internal.receive.ReceiveBuffers;
import io.penstock.internal.send.CallSender;
import io.penstock.internal.wire.CallFrame;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.OfferFrame;
import io.penstock.internal.wire.RunFrame;
import io.penstock.spi.os.Sizes;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One endpoint's open calls by id. It admits new ones, and gives each its frames. */
public final class CallTable {
  final EndpointContext context;
  final Sender sender;
  final CallSender frames;
  final CallCredits credits;
  final RouteCache routes = new RouteCache();

  /** The calls that have ended, and whose reply waits for their subscriber's demand. */
  private final Set<OutgoingCall<?, ?>> unreadReplies = ConcurrentHashMap.newKeySet(0);

  private final CallSettings settings;
  private final Supplier<Endpoint> endpoint;
  private final int firstId;
  private final OutgoingCalls outgoing;

  /** The peer's calls that have outlived their first frame. A hash map withstands chosen ids. */
  private volatile Map<Integer, IncomingCall<?, ?>> incoming = new ConcurrentHashMap<>(0);

  private final Expiry expiry;
  private final CallFrame head = new CallFrame();

  /** The size of {@link #incoming}, which is too dear to ask for with each frame. */
  private int serving;

  /** Whether {@link #incoming} has had a call, and so has a table that it never shrinks. */
  private boolean hasServed;

  private long metadataBytes;
  private boolean ended;
  private volatile @Nullable Runnable beforeRefusal;
  private @Nullable Runnable whenServed;

  /** Creates the calls of an endpoint. The connector's have even ids, the acceptor's odd ones. */
  public CallTable(
      Sender sender,
      ReceiveBuffers buffers,
      CallSettings settings,
      boolean connector,
      Supplier<Endpoint> endpoint) {
    this.sender = sender;
    this.settings = settings;
    this.endpoint = endpoint;
    context = sender.context;
    frames = new CallSender(sender);
    credits = new CallCredits(context, buffers);
    firstId = Frame.FIRST_CALL + (connector ? 0 : 1);
    outgoing = new OutgoingCalls(firstId);
    expiry = new Expiry(context.loop, this::snapshot);
  }

  /** Adds a call of this side and returns its id, or throws why it can make none. */
  int add(OutgoingCall<?, ?> call) {
    context.lifecycle.checkOpen();
    context.writer.checkNotCongested();
    checkRoom("this side");
    watch(call.deadline());
    return outgoing.add(call);
  }

  private @Nullable OpenCall get(int id) {
    return !isPeers(id) ? outgoing.get(id) : serving == 0 ? null : incoming.get(id);
  }

  private boolean isPeers(int id) {
    return (id & 1) != (firstId & 1);
  }

  /** Handles {@link Frame#CALL}. */
  public void onCall(Frame frame) {
    int id = frame.lane();
    if (id < Frame.FIRST_CALL || !isPeers(id) || get(id) != null) {
      throw Frame.violation("a new call with id " + id + ", which is not its to use");
    }
    head.read(frame, context.own.maxMessageSize());
    int charged = head.isOffered() ? 0 : head.length();
    credits.chargeRequest(charged);
    RouteTable.Route<?, ?> route;
    try {
      checkAccepting();
      route = settings.routes().find(head.type(), head.route);
      checkRoom("the peer");
    } catch (PenstockException e) {
      credits.freeRequest(charged);
      ErrorFrame.refuse(context.writer, id, e);
      return;
    }
    new IncomingCall<>(this, route, id).open(head, frame);
  }

  private void checkAccepting() {
    Runnable notice = beforeRefusal;
    if (notice != null || context.lifecycle.isRefusing()) {
      if (notice != null) {
        notice.run();
      }
      throw new PenstockException(
          Reason.CLOSED, "the peer is closing the endpoint, and takes no new calls");
    }
  }

  /** Each call counts as the longest request that it could have sent without credit. */
  private void checkRoom(String who) {
    if ((count() + 1L) * context.own.streamWindow() + metadataBytes > settings.streamMemory()) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          who
              + " has "
              + count()
              + " calls open on this endpoint, which use up its "
              + Sizes.format(settings.streamMemory())
              + "; let some end, or raise streamMemory there");
    }
  }

  /** Handles {@link Frame#REPLY}. */
  public void onReply(int id, ByteBuffer packet, int at, int length) {
    credits.chargeItems(1, length, length);
    OutgoingCall<?, ?> call = outgoing.get(id);
    if (call == null ? get(id) != null : !call.isReply()) {
      throw Frame.violation("a reply to a call that is no request of this side");
    }
    if (call == null || !call.admits(1)) {
      credits.freeItems(1, length);
    } else if (!call.hasDemand() || call.stalls()) {
      // A reply that cannot be taken yet is kept, as if it had come in parts.
      call.onBegin(length);
      call.onPart(packet, at, length);
    } else {
      // Before the subscriber runs, so that the refund leaves with the call that it may make next.
      credits.freeItems(1, length);
      call.onReply(packet, at, length);
    }
  }

  /** Handles the {@link Frame#MESSAGE} of an item. */
  public void onItem(int id, ByteBuffer packet, int at, int length) {
    CallReader<?> reader = readerOfItems(id, 1, length, length);
    if (reader != null) {
      reader.onMessage(packet, at, length);
    }
  }

  /** Handles a {@link Frame#RUN} of one call's items. */
  public void onRun(int id, RunFrame run) {
    CallReader<?> reader = readerOfItems(id, run.count(), run.bytes(), run.longest());
    if (reader != null) {
      context.counters.countReceived(run.count(), run.bytes(), run.longest());
      reader.onRun(run);
    }
  }

  /** Accounts for whole items, which are delivered or dropped at once, and returns their reader. */
  private @Nullable CallReader<?> readerOfItems(int id, int count, int bytes, int longest) {
    credits.chargeItems(count, bytes, longest);
    credits.freeItems(count, bytes);
    CallReader<?> reader = readerOf(id, count);
    if (reader != null && reader.isReply()) {
      throw Frame.violation("an item to a request");
    }
    return reader;
  }

  /** Returns who takes a call's next messages; null if they come too late, and are dropped. */
  private @Nullable CallReader<?> readerOf(int id, int messages) {
    OpenCall call = get(id);
    CallReader<?> reader = call == null ? null : call.reader();
    return reader != null && reader.admits(messages) ? reader : null;
  }

  /** Handles any other frame on the lane of a call. Those of one that has ended are dropped. */
  public void onFrame(Frame frame) {
    OpenCall call = get(frame.lane());
    if (frame.type() == Frame.BEGIN || frame.type() == Frame.OFFER) {
      onAnnounced(frame);
    } else if (call != null) {
      CallReader<?> reader = frame.type() == Frame.PART ? call.reader() : null;
      if (reader != null) {
        reader.onPart(frame.buffer(), frame.bytesAt(0), frame.bytesLength(0));
      } else {
        call.onFrame(frame);
      }
    }
  }

  private void onAnnounced(Frame frame) {
    int most = context.own.maxMessageSize();
    boolean offered = frame.type() == Frame.OFFER;
    int length =
        offered
            ? OfferFrame.read(frame, most).length()
            : (int) frame.amount(most, "a message length");
    if (length == 0) {
      throw Frame.violation("an empty message in parts");
    }
    CallReader<?> reader = readerOf(frame.lane(), 1);
    if (offered) {
      if (reader != null) {
        reader.onOffer(length);
      }
      return;
    }
    credits.chargeItems(1, length, length);
    if (reader != null) {
      reader.onBegin(length);
    } else {
      credits.freeItems(1, length);
    }
  }

  /** Handles a frame on the lane of either credit. */
  public void onCreditFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.CREDIT, Frame.GROW, Frame.RECLAIM -> frames.onFrame(frame);
      case Frame.BLOCKED, Frame.RETURN -> credits.onFrame(frame);
      default ->
          throw Frame.violation("a frame of type " + frame.type() + " on the lane of a credit");
    }
  }

  CallSettings settings() {
    return settings;
  }

  Endpoint endpoint() {
    return endpoint.get();
  }

  /** Tells the peer why a call has ended. */
  void writeError(int id, PenstockException error) {
    ErrorFrame.write(context.writer, Frame.ERROR, id, error);
  }

  void writeClosed(int id) {
    ErrorFrame.write(
        context.writer,
        Frame.ERROR,
        id,
        Reason.CLOSED,
        "the peer closed the endpoint before this call had ended");
  }

  void holdMetadata(int length) {
    if (length != 0) {
      metadataBytes += length;
      context.account.requests.hold(length);
    }
  }

  void add(IncomingCall<?, ?> call) {
    try {
      incoming.put(call.id(), call);
    } catch (OutOfMemoryError full) {
      // Its handler may be at work, and only the table leads an endpoint's end to it.
      context.loop.recovery().awaitHeap(full);
      incoming.put(call.id(), call);
    }
    serving = incoming.size();
    hasServed = true;
    watch(call.deadline());
  }

  private void watch(@Nullable Deadline deadline) {
    if (deadline != null) {
      expiry.watch(deadline);
    }
  }

  void remove(OutgoingCall<?, ?> call) {
    outgoing.remove(call.id());
    onRemoved();
  }

  void remove(IncomingCall<?, ?> call) {
    incoming.remove(call.id());
    serving = incoming.size();
    if (serving == 0 && whenServed != null) {
      whenServed.run();
      whenServed = null;
    }
    onRemoved();
  }

  private void onRemoved() {
    if (count() == 0) {
      context.lifecycle.onIdle();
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

  /** Runs a task, which must run no user code, as soon as the peer has no call open. */
  public void whenServed(Runnable task) {
    if (serving == 0) {
      task.run();
    } else {
      whenServed = task;
    }
  }

  /** Returns how many calls have something more to send or to expect. */
  public int count() {
    return outgoing.size() + serving;
  }

  public boolean hasOutgoing() {
    return outgoing.size() > 0;
  }

  /** Returns whether the frames of a call run no code that the visiting thread must leave alone. */
  public boolean suitsVisitor(int id) {
    OpenCall call = get(id);
    return call == null || (call instanceof OutgoingCall<?, ?> own && own.suitsVisitor());
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    outgoing.trim();
    if (serving == 0 && hasServed) {
      hasServed = false;
      incoming = new ConcurrentHashMap<>(0);
    }
    credits.trim();
  }

  /** Returns a snapshot of each call. Any thread may call this. */
  public List<Lane> lanes() {
    return snapshot().stream().map(OpenCall::lane).toList();
  }

  /** Returns the open calls, and those with an unread reply. Any thread may call this. */
  private List<OpenCall> snapshot() {
    return Stream.concat(streamOpen(), unreadReplies.stream()).toList();
  }

  private Stream<OpenCall> streamOpen() {
    return Stream.concat(outgoing.snapshot().stream(), incoming.values().stream());
  }

  /** Returns a copy of the open calls, by id. */
  private List<OpenCall> open() {
    return streamOpen().sorted(Comparator.comparingInt(OpenCall::id)).toList();
  }

  /** Returns how many calls are open on each route. */
  public Map<String, Integer> countByRoute() {
    Map<String, Integer> byRoute = new TreeMap<>();
    streamOpen().forEach(call -> byRoute.merge(call.route(), 1, Integer::sum));
    return byRoute;
  }

  /**
   * Fails the calls that a graceful close cannot wait for. The peer may have said that this side's
   * {@code neverStarted}.
   */
  public void abortAll(PenstockException cause, boolean neverStarted) {
    open()
        .forEach(
            call ->
                call.abort(
                    neverStarted && !isPeers(call.id()) ? Errors.neverStarted(cause) : cause,
                    true));
  }

  /**
   * Fails all calls of an endpoint that has ended. Replies that have arrived can still be taken.
   */
  public void failAll(PenstockException cause) {
    open().forEach(call -> call.abort(cause, false));
    credits.close();
    ended = true;
    stopTimerIfDone();
  }

  /** Drops the replies that nobody has taken, and fails their subscribers. */
  public void dropUnread(PenstockException cause) {
    List.copyOf(unreadReplies).forEach(call -> call.dropUnread(cause));
  }

  void addUnread(OutgoingCall<?, ?> call) {
    unreadReplies.add(call);
    watch(call.deadline());
  }

  void removeUnread(OutgoingCall<?, ?> call) {
    unreadReplies.remove(call);
    stopTimerIfDone();
  }

  /** The timer would keep an endpoint that has ended in memory. */
  private void stopTimerIfDone() {
    if (ended && unreadReplies.isEmpty()) {
      expiry.stop();
    }
  }
}
