package io.penstock.internal.endpoint;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.flow.Arbiter;
import io.penstock.internal.flow.Counters;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Lane;
import io.penstock.internal.flow.ManualQueues;
import io.penstock.internal.flow.Op;
import io.penstock.internal.flow.Work;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.message.SendLane;
import io.penstock.internal.progress.Latch;
import io.penstock.internal.progress.Pollable;
import io.penstock.internal.progress.ProgressLoop;
import io.penstock.internal.rma.Attachments;
import io.penstock.internal.rma.Exports;
import io.penstock.internal.rma.OneSidedLane;
import io.penstock.internal.rma.RelayServer;
import io.penstock.internal.stream.Streams;
import io.penstock.internal.transfer.Poster;
import io.penstock.internal.wire.Failure;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state of one endpoint, and its round of progress. All of it belongs to one progress thread.
 */
public final class Connection extends Pollable implements LinkEvents {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  final Host host;
  final Peer peer;
  final ProgressLoop loop;
  final Flow flow;
  final FrameWriter writer;
  final Messaging messaging;
  final Streams streams;
  final Attachments attachments;
  final Exports exports;
  final OneSidedLane oneSided;
  final RelayServer relay;
  final ManualQueues queues;
  final Liveness liveness;
  final Closing closing;
  final Latch closed;
  private final Link link;
  private final Poster poster;
  private final FrameReader reader;
  private final Endpoint endpoint;
  private long messagesConfirmed;
  private boolean relayFirst;
  private boolean woken;
  private @Nullable Ending ending;
  private boolean ended;
  private Runnable afterEnd = () -> {};

  /** How an endpoint ends, which decides what its subscribers still get. */
  enum Manner {
    /** Both sides said goodbye. */
    ORDERLY,
    /** This side gave up, so messages that wait are dropped. */
    ABORTED,
    /** Anything else; messages that wait are delivered first. */
    FAILED
  }

  private record Ending(Manner manner, PenstockException cause) {}

  /** Creates a connection, on its progress thread. */
  public Connection(Host host, ProgressLoop loop, Peer peer) {
    this.host = host;
    this.loop = loop;
    this.peer = peer;
    EndpointSettings settings = host.endpointSettings();
    link = peer.link();
    flow = new Flow(loop, settings.limits(), this::wake, new Lanes(), this::confirm);
    writer = new FrameWriter(link, flow.run(), this::wake, this::fail);
    poster =
        new Poster(link, settings.sendQueueDepth(), flow.encoderWindow(), this::wake, this::fail);
    messaging = new Messaging(flow, writer, poster, settings.terms(), peer.terms(), host.budget());
    streams =
        new Streams(
            messaging,
            settings.routes(),
            this::endpoint,
            settings.streamMemory(),
            peer.connector());
    attachments = new Attachments(flow, writer, link);
    exports = new Exports(loop, writer, link, host.regions());
    oneSided = new OneSidedLane(flow, writer, poster, attachments);
    relay = new RelayServer(writer, exports);
    queues = new ManualQueues(flow);
    closed = new Latch(loop);
    liveness = new Liveness(this, settings.terms(), peer.terms());
    closing = new Closing(this, settings.drainTimeout());
    reader = new FrameReader(this);
    endpoint = new EndpointHandle(this);
  }

  /** Begins service. */
  public void start() {
    loop.retain();
    liveness.start();
    wake();
    try {
      link.start(this);
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  /** Returns the counters as they are now. Any thread may call this. */
  public Traffic traffic() {
    return new Traffic(
        flow.counters().plus(new Counters()),
        flow.arbiter().depth(),
        streams.count(),
        link.nativeCalls());
  }

  /** Returns whether a message of any id waits for a subscriber. */
  public boolean hasUnread() {
    return messaging.hasUnread();
  }

  /** Sets what runs, on the progress thread, once this has ended. */
  public void afterEnd(Runnable task) {
    afterEnd = task;
  }

  private final class Lanes implements Flow.Router {
    @Override
    public Lane route(Work work) {
      if (work.op().type() != Op.Type.SEND) {
        return oneSided.check(work);
      }
      SendLane lane = messaging.lane(work.op().id());
      lane.check(work.data().length());
      return lane;
    }

    @Override
    public boolean tryAtOnce(Op op) {
      return oneSided.tryAtOnce(op);
    }
  }

  private boolean confirm() {
    long sent = flow.counters().operations(Kind.SEND);
    if (sent == messagesConfirmed) {
      return true;
    }
    messagesConfirmed = sent;
    writer.control(Frame.PING, 0);
    return false;
  }

  @Override
  public void wake() {
    if (!woken) {
      woken = true;
      loop.activate(this);
    }
  }

  @Override
  protected int progress() {
    int work = 0;
    if (ending == null) {
      try {
        work = link.poll();
        if (ending == null) {
          work += send();
          liveness.advance();
        }
      } catch (Throwable e) {
        fail(e);
      }
    }
    woken = false;
    if (ending != null && !ended) {
      terminate(ending);
      return 1;
    }
    return liveness.withoutHeartbeats(work);
  }

  private int send() {
    writer.reopen();
    Arbiter arbiter = flow.arbiter();
    int work = relayFirst ? relay.serve() + arbiter.dispatch() : arbiter.dispatch() + relay.serve();
    if (work > 0) {
      relayFirst = !relayFirst;
    }
    flow.barriers().advance();
    work += queues.notifyReady();
    closing.advance();
    return work + writer.flush() + poster.flushed();
  }

  @Override
  protected boolean arm() {
    try {
      return ended || (!woken && !flow.arbiter().isDirty() && link.arm());
    } catch (RuntimeException e) {
      fail(e);
      return false;
    }
  }

  @Override
  public void onPacket(ByteBuffer buffer, int offset, int length) {
    if (ending == null) {
      liveness.heard();
      reader.read(buffer, offset, length);
      if (length <= Frame.MAX_SMALL) {
        // A lone message's answer leaves before the link waits for the next cache line.
        writer.commit();
      }
    }
  }

  @Override
  public void onCompleted(int count) {
    poster.complete(count);
  }

  @Override
  public void onClosed(PenstockException cause) {
    closing.onLinkClosed(cause);
  }

  boolean isEnding() {
    return ending != null;
  }

  /** Frees what an idle endpoint need not keep. */
  void trim() {
    flow.trim();
    messaging.trim();
    poster.trim();
  }

  private void fail(Throwable error) {
    PenstockException cause =
        error instanceof PenstockException own
            ? own
            : new PenstockException(Reason.TRANSPORT_ERROR, "the endpoint failed: " + error, error);
    end(Manner.FAILED, cause);
  }

  /** Ends the endpoint in its next round, outside any callback. The first cause stays. */
  void end(Manner manner, PenstockException cause) {
    if (ending == null) {
      ending = new Ending(manner, cause);
      woken = false;
      wake();
    }
  }

  private void terminate(Ending end) {
    ended = true;
    PenstockException cause = end.cause();
    PenstockException error = end.manner() == Manner.ORDERLY ? null : cause;
    liveness.stop();
    closing.stop();
    closeLink(end);
    flow.failAll(cause);
    poster.failAll(cause);
    oneSided.failAll(cause);
    attachments.close();
    streams.failAll(cause, end.manner() == Manner.ABORTED);
    if (end.manner() == Manner.ABORTED) {
      messaging.discard(cause);
    } else {
      messaging.end(error);
    }
    messaging.releaseLandings(false);
    queues.end(error);
    trim();
    host.onEnded(this);
    afterEnd.run();
    closed.open(error);
    if (cause.reason() == Reason.PROTOCOL_ERROR || cause.reason() == Reason.TRANSPORT_ERROR) {
      LOG.warn("{} failed: {}", endpoint, cause.getMessage(), cause.getCause());
    } else {
      LOG.debug("{} ended: {}", endpoint, cause.getMessage());
    }
  }

  private void closeLink(Ending end) {
    try {
      if (end.manner() != Manner.ORDERLY && end.cause().reason() != Reason.PEER_LOST) {
        writer.reopen();
        Failure.write(writer, Frame.ABORT, 0, end.cause());
        writer.flush();
      }
    } catch (RuntimeException e) {
      LOG.debug("{}: cannot tell the peer why it ends", endpoint, e);
    }
    writer.close();
    try {
      link.close(() -> loop.execute(this::onUnreachable));
    } catch (RuntimeException e) {
      LOG.error(
          "{}: closing the link failed, so memory that the peer could reach stays reserved",
          endpoint,
          e);
    }
  }

  private void onUnreachable() {
    exports.releaseAll();
    messaging.releaseLandings(true);
    loop.release();
  }
}
