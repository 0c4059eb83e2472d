package io.penstock.internal.endpoint;

import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.call.CallTable;
import io.penstock.internal.call.MetadataExchange;
import io.penstock.internal.call.RequestResponder;
import io.penstock.internal.call.Requester;
import io.penstock.internal.call.StreamResponder;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.endpoint.Ending.Manner;
import io.penstock.internal.loop.Pollable;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.loop.Recovery;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.receive.Rendezvous;
import io.penstock.internal.rma.ExportedRegions;
import io.penstock.internal.rma.OneSidedLane;
import io.penstock.internal.rma.RelayServer;
import io.penstock.internal.rma.RemoteRegions;
import io.penstock.internal.send.CreditedLane;
import io.penstock.internal.send.DefaultOperation;
import io.penstock.internal.send.DefaultPendingQueue;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.Lifecycle;
import io.penstock.internal.send.QueueLimits;
import io.penstock.internal.send.SendLane;
import io.penstock.internal.send.SendLanes;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.send.SendScheduler;
import io.penstock.internal.send.Sender;
import io.penstock.internal.send.SingleFrameSender;
import io.penstock.internal.send.TrafficCounters;
import io.penstock.internal.send.TransferQueue;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.MessageBatch;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/**
 * The state of one endpoint, and its round of progress. All of it belongs to one progress thread.
 */
public final class Connection extends Pollable
    implements LinkEvents, MemoryAccount.Holder, Recovery.Tenant {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  private final EndpointOwner owner;
  private final ProgressLoop loop;
  private final Link link;
  private final Lifecycle lifecycle = new Lifecycle(this::wake);
  private final TrafficCounters counters = new TrafficCounters();
  private final CodecRunner encoders = new CodecRunner();
  private final FrameWriter writer;
  private final SendScheduler scheduler;
  private final Sender sender;
  private final TransferQueue transfers;
  private final SendLanes sendLanes;
  private final MemoryAccount account;

  private final ReceiveLanes receiveLanes;
  private final CallTable calls;

  private final RemoteRegions remoteRegions;

  private final OneSidedLane oneSided;
  private final RelayServer relay;
  private final DefaultPendingQueue pending;
  private final Pings pings;
  private final Liveness liveness;
  private final DrainNotice notice;
  private final GracefulClose closing;
  private final LinkCloser linkCloser;
  private final TerminalSignal closed;
  private final FrameReader reader;
  private final ManagedEndpoint endpoint;

  private boolean relayFirst;
  private int packetsInPoll;
  private int packetsInLastPoll;
  private boolean woken;

  private @Nullable Ending ending;
  private @Nullable EndingSteps steps;
  private boolean ended;
  private Runnable afterEnd = () -> {};

  /**
   * Creates a connection, on its progress thread. This is the one place that wires its parts
   * together.
   */
  public Connection(EndpointOwner owner, ProgressLoop loop, HandshakeResult peer) {
    this.owner = owner;
    this.loop = loop;
    link = peer.link();
    EndpointSettings settings = owner.endpointSettings();
    ConnectionLimits own = settings.connectionLimits().towards(peer.connectionLimits());
    QueueLimits queues = settings.queues();

    MessageBatch batch = new MessageBatch();
    Handoff handoff = new Handoff(loop, queues, encoders, batch);
    writer = new FrameWriter(link, batch, this::wake, this::fail);
    pings = new Pings(writer, counters);
    scheduler = new SendScheduler(loop, queues, encoders, counters, this::wake, pings::confirm);
    sender = new Sender(scheduler, lifecycle, new Lanes());
    transfers =
        new TransferQueue(link, settings.sendQueueDepth(), encoders, this::wake, this::fail);
    sendLanes =
        new SendLanes(
            scheduler,
            writer,
            batch,
            transfers,
            encoders,
            counters,
            peer.connectionLimits().towards(own));
    pending =
        new DefaultPendingQueue(loop, handoff, sender, scheduler, lifecycle, queues, counters);
    SendPublishers publishers =
        new SendPublishers(
            loop, handoff, sender, lifecycle, scheduler.barriers(), queues.completionQueueDepth());

    // Decoders have a runner of their own, since a subscriber may send from inside one.
    CodecRunner decoders = new CodecRunner();
    account = new MemoryAccount(owner.memory(), loop, this);
    QueuedReplies replies = new QueuedReplies(account, loop);
    Rendezvous rendezvous = new Rendezvous(writer, transfers, account);
    receiveLanes =
        new ReceiveLanes(
            loop,
            handoff,
            writer,
            counters,
            own,
            link.limits().maxShort(),
            account,
            replies,
            rendezvous,
            decoders);

    SingleFrameSender frames = sendLanes.newSingleFrameSender();
    calls =
        new CallTable(
            writer,
            sendLanes,
            receiveLanes,
            lifecycle,
            own,
            account,
            settings.streamMemory(),
            peer.connector());
    MetadataExchange metadata = new MetadataExchange(writer, own);
    StreamResponder responder =
        new StreamResponder(
            loop,
            handoff,
            publishers,
            decoders,
            replies,
            calls,
            metadata,
            settings.calls(),
            this::endpoint);
    RequestResponder requests =
        new RequestResponder(
            loop,
            handoff,
            sender,
            frames,
            writer,
            receiveLanes,
            decoders,
            replies,
            calls,
            responder,
            metadata,
            settings.calls(),
            this::endpoint);
    Requester requester =
        new Requester(
            loop, handoff, sender, frames, publishers, receiveLanes, decoders, calls, metadata);
    remoteRegions = new RemoteRegions(loop, handoff, publishers, lifecycle, writer, link);
    ExportedRegions exports = new ExportedRegions(loop, writer, link, owner.regions());
    oneSided =
        new OneSidedLane(
            scheduler, lifecycle, encoders, counters, writer, transfers, remoteRegions);
    relay = new RelayServer(writer, exports);

    linkCloser = new LinkCloser(loop, link, writer, exports, rendezvous);
    closed = new TerminalSignal(loop);
    liveness = new Liveness(this, loop, writer, own, peer.connectionLimits());
    notice = new DrainNotice(loop, writer, own);
    closing =
        new GracefulClose(
            this, loop, writer, lifecycle, calls, notice, own, settings.drainTimeout());
    reader =
        new FrameReader(
            new FrameDispatcher(
                writer,
                sendLanes,
                receiveLanes,
                scheduler.barriers(),
                calls,
                requester,
                responder,
                requests,
                exports,
                remoteRegions,
                relay,
                oneSided,
                metadata,
                pings,
                notice,
                liveness,
                closing),
            this::isEnding);
    endpoint =
        new DefaultEndpoint(
            this,
            owner,
            peer,
            loop,
            handoff,
            publishers,
            sendLanes,
            receiveLanes,
            requester,
            calls,
            remoteRegions,
            pending,
            pings,
            notice,
            closing);
  }

  /** Begins service. */
  public void start() {
    loop.retain();
    loop.recovery().add(this);
    liveness.start();
    wake();
    try {
      link.start(this);
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  public ManagedEndpoint endpoint() {
    return endpoint;
  }

  /** Returns the counters as they are now. Any thread may call this. */
  public DefaultStats traffic() {
    return new DefaultStats(
        counters.plus(new TrafficCounters()), scheduler.depth(), calls.count(), link.nativeCalls());
  }

  /** Returns whether a message of any id waits for a subscriber. */
  public boolean hasUnread() {
    return receiveLanes.hasUnread();
  }

  /** Sets what runs, on the progress thread, once this has ended. */
  public void afterEnd(Runnable task) {
    afterEnd = task;
  }

  private final class Lanes implements Sender.LaneSelector {
    @Override
    public SendLane laneFor(InFlightOperation op) {
      if (op.description().type() != Operation.Type.SEND) {
        return oneSided.check(op);
      }
      CreditedLane lane = sendLanes.ofId(op.description().id());
      lane.check(op.data().length());
      return lane;
    }

    @Override
    public boolean tryAtOnce(DefaultOperation op) {
      return oneSided.tryAtOnce(op);
    }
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

        if (packetsInPoll > 0) {
          packetsInLastPoll = packetsInPoll;
          packetsInPoll = 0;
        }
        if (ending == null) {
          work += send();
          liveness.advance();
        }
      } catch (Throwable e) {
        loop.recovery().awaitHeap(e);
        fail(e);
      }
    }
    // A wake-up from within this round is spent, since the round has flushed after it.
    woken = false;
    if (ending != null && !ended) {
      terminate(ending);
      return 1;
    }
    return liveness.withoutHeartbeats(work);
  }

  private int send() {
    writer.reopen();

    int work =
        relayFirst ? relay.serve() + scheduler.dispatch() : scheduler.dispatch() + relay.serve();
    // The two take turns at going first, so that neither keeps the room in packets to itself.
    if (work > 0) {
      relayFirst = !relayFirst;
    }
    scheduler.barriers().advance();
    work += pending.notifyReady();
    closing.advance();
    return work + writer.flush() + transfers.flushed();
  }

  @Override
  protected boolean arm() {
    try {
      return ended || (!woken && !scheduler.isDirty() && link.arm());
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
      // A lone message's answer leaves before the link waits for the next cache line. Once packets
      // come several to a poll, their answers share packets, which costs the peer far fewer waits.
      if (++packetsInPoll == 1 && packetsInLastPoll <= 1 && length <= Frame.MAX_SMALL) {
        writer.commit();
      }
    }
  }

  @Override
  public void onCompleted(int count) {
    transfers.complete(count);
  }

  @Override
  public void onClosed(PenstockException cause) {
    closing.onLinkClosed(cause);
  }

  boolean isEnding() {
    return ending != null;
  }

  Mono<Void> onClose() {
    return closed.await();
  }

  /** Returns whether new work is refused. Any thread may call this. */
  boolean isRefusing() {
    return lifecycle.isRefusing();
  }

  /** Refuses new work at once, and aborts from a later task. Any thread may call this. */
  void abort(PenstockException cause) {
    calls.refuseIncoming(notice::send);
    lifecycle.refuse(cause);
    loop.enqueue(() -> end(Manner.ABORTED, cause));
  }

  @Override
  public void evict(PenstockException cause) {
    loop.enqueue(
        () -> {
          if (ending == null) {
            LOG.warn("{} is closed: {}", endpoint, cause.getMessage());
          }
          end(Manner.ABORTED, cause);
          // An endpoint that was ending already, in whatever manner, has done so by the next task.
          loop.execute(
              () -> {
                receiveLanes.discard(cause);
                calls.discardLeftovers(cause);
              });
        });
  }

  /** Returns whether all that this side began has finished. */
  boolean isDrained() {
    return scheduler.isEmpty()
        && scheduler.barriers().isEmpty()
        && lifecycle.isIdle()
        && calls.isIdle();
  }

  /** Says what a graceful close still waits for. */
  String describeUnfinished() {
    return "the calls "
        + calls.activeByRoute()
        + ", "
        + lifecycle.running()
        + " sources of send or submit, and "
        + scheduler.depth()
        + " pending operations";
  }

  @Override
  public void onTaskLost(Throwable error) {
    // An endpoint without work of its own has nobody who could wait for the task for ever.
    if (isDrained() && !lifecycle.isRefusing()) {
      liveness.restart();
      woken = false;
      wake();
    } else {
      fail(error);
    }
  }

  /**
   * Fails the work that a graceful close does not wait for. The peer may have said that this side's
   * calls {@code neverStarted}.
   */
  void cut(PenstockException cause, boolean neverStarted) {
    calls.cut(cause, neverStarted);
    sender.cut(cause);
    wake();
  }

  /** Completes each id's subscriber once it has had what arrived. */
  void endInput() {
    receiveLanes.end(null);
  }

  /** Frees what an idle endpoint need not keep. */
  void trim() {
    sender.trim();
    encoders.forget();
    receiveLanes.trim();
    calls.trim();
    reader.trim();
    transfers.trim();
  }

  private void fail(Throwable error) {

    if (ending == null) {
      end(Manner.FAILED, Errors.ofLibrary("the endpoint failed", error));
    }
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
    if (steps == null) {
      steps = new EndingSteps(stepsOf(end));
    }
    steps.run();
    ended = true;
  }

  private List<Runnable> stepsOf(Ending end) {
    PenstockException cause = end.cause();
    PenstockException error = end.error();
    boolean aborted = end.manner() == Manner.ABORTED;
    return List.of(
        liveness::stop,
        closing::stop,
        () -> linkCloser.tellPeer(end, endpoint),
        // The link goes first: failing an operation frees its memory, which the link may still
        // touch.
        () -> linkCloser.close(endpoint),
        () -> sender.failAll(cause),
        () -> transfers.failAll(cause),
        () -> oneSided.failAll(cause),
        remoteRegions::close,
        () -> calls.failAll(cause, aborted),
        aborted ? () -> receiveLanes.discard(cause) : () -> receiveLanes.end(error),
        receiveLanes::close,
        account::end,
        () -> pending.end(error),
        this::trim,
        () -> loop.recovery().remove(this),
        () -> owner.onEnded(this),
        afterEnd,
        notice::retire,
        () -> closed.open(error),
        () -> end.log(endpoint));
  }
}
