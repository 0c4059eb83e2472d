package io.penstock.internal.endpoint;

import io.penstock.PenstockException;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.context.TrafficCounters;
import io.penstock.internal.context.Turn;
import io.penstock.internal.endpoint.Ending.Manner;
import io.penstock.internal.loop.Pollable;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.loop.Recovery;
import io.penstock.internal.pending.SendScheduler;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.internal.rma.RelayServer;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** Runs the rounds of one endpoint on its progress thread, from its start to its end. */
public final class Connection extends Pollable
    implements LinkEvents, EndpointContext.Owner, Recovery.Tenant {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  /** A packet with no more than this beside its first frame is taken for a lone message. */
  private static final int LONE_REST = 512;

  final EndpointParts parts;
  final Liveness liveness;
  final GracefulClose closing;

  private final EndpointOwner owner;
  private final ProgressLoop loop;
  private final Link link;
  private final FrameWriter writer;
  private final SendScheduler scheduler;
  private final Turn turn;
  private final FrameReader reader;
  private final TerminalSignal closed;
  private final ManagedEndpoint endpoint;

  private boolean relayFirst;
  private int packetsInPoll;
  private int packetsInLastPoll;
  private boolean woken;

  /** Why the link has ended, if that was seen during a visit. */
  private @Nullable PenstockException linkEnd;

  /** What it must fail with, for as long as the heap has no room to describe that. */
  private @Nullable Throwable broken;

  private @Nullable Ending ending;
  private @Nullable EndingSteps teardown;
  private boolean ended;
  private Runnable afterEnd = () -> {};

  /** Creates a connection, on its progress thread. */
  public Connection(EndpointOwner owner, ProgressLoop loop, HandshakeResult peer) {
    this.owner = owner;
    this.loop = loop;
    link = peer.link();
    EndpointContext context =
        new EndpointContext(this, loop, link, peer.ownLimits(), peer.peerLimits(), owner.memory());
    parts = new EndpointParts(context, owner, peer.connector(), this::endpoint);
    writer = context.writer;
    scheduler = parts.sender.scheduler;
    turn = context.turn;
    closed = new TerminalSignal(loop);
    liveness = new Liveness(this, context);
    closing = new GracefulClose(this, parts, owner.endpointSettings().drainTimeout());
    reader = new FrameReader(this);
    endpoint = new DefaultEndpoint(this, owner, peer);
  }

  /** Begins service. Even if this meets a full heap, the link is this one's to close. */
  public void start() {
    loop.retain();
    parts.context.account.begin();
    try {
      link.start(this);
    } catch (RuntimeException e) {
      fail(e);
    }
    loop.recovery().add(this);
    liveness.start();
    wake();
  }

  public ManagedEndpoint endpoint() {
    return endpoint;
  }

  /** Returns the counters as they are now. Any thread may call this. */
  public DefaultStats traffic() {
    return new DefaultStats(
        parts.context.counters.plus(new TrafficCounters(0)),
        scheduler.depth(),
        parts.calls.count(),
        link.nativeCalls(),
        parts.context.loans.bytes(),
        parts.context.lent.bytes());
  }

  /** Returns whether a message of any id waits for a subscriber. */
  public boolean hasUnread() {
    return parts.receiveLanes.unread() > 0;
  }

  /** Sets what runs, on the progress thread, once this has ended. */
  public void afterEnd(Runnable task) {
    afterEnd = task;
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
        work = receive();
        if (ending == null) {
          work += (loop.visits().isUnderWay() ? 0 : turn.runDeferred()) + send();
          liveness.advance();
        }
      } catch (Throwable e) {
        loop.recovery().awaitHeap(e);
        fail(e);
      }
    }
    // A wake-up from within this round is spent, since the round has flushed after it.
    woken = false;
    if (ending != null && !ended && !loop.visits().isUnderWay()) {
      terminate(ending);
      return 1;
    }
    return liveness.withoutHeartbeats(work);
  }

  private int receive() {
    turn.begin();
    if (broken != null) {
      fail(broken);
      return 1;
    }
    if (linkEnd != null) {
      onClosed(linkEnd);
      linkEnd = null;
      return 1;
    }
    if (reader.hasPostponed()) {
      liveness.heard();
      reader.readPostponed();
      return 1;
    }
    int work = link.poll();
    if (packetsInPoll > 0) {
      packetsInLastPoll = packetsInPoll;
      packetsInPoll = 0;
    }
    return work;
  }

  private int send() {
    writer.reopen();
    RelayServer relay = parts.relay;
    int work =
        relayFirst ? relay.serve() + scheduler.dispatch() : scheduler.dispatch() + relay.serve();
    // The two take turns at going first, so that neither keeps the room in packets to itself.
    if (work > 0) {
      relayFirst = !relayFirst;
    }
    scheduler.barriers().advance();
    if (!loop.visits().isUnderWay()) {
      work += parts.pending.notifyReady();
    }
    closing.advance();
    return work + writer.flush() + parts.transfers.flushed();
  }

  @Override
  protected void commit() {
    writer.commit();
  }

  @Override
  protected void flush() {
    if (ending == null && broken == null) {
      try {
        send();
        // As after a round, since this has flushed.
        woken = false;
      } catch (RuntimeException e) {
        fail(e);
      }
    }
  }

  @Override
  protected boolean admitsVisits() {
    return ending == null
        && broken == null
        && linkEnd == null
        && !reader.hasPostponed()
        && !turn.hasDeferred()
        && !parts.pending.hasWaiters()
        && !parts.context.lifecycle.isRefusing();
  }

  @Override
  protected boolean awaitsAnswer() {
    return parts.calls.hasOutgoing() || !scheduler.isEmpty();
  }

  @Override
  protected void disarm() {
    link.disarm();
  }

  @Override
  protected boolean arm() {
    try {
      return ended
          || (!woken
              && !scheduler.isDirty()
              && !parts.relay.isCutShort()
              && !turn.hasDeferred()
              && !reader.hasPostponed()
              && link.arm());
    } catch (RuntimeException e) {
      fail(e);
      return false;
    }
  }

  @Override
  public void onPacket(ByteBuffer buffer, int offset, int length) {
    if (ending == null) {
      liveness.heard();

      // A lone message's answer leaves before the link waits for the next cache line. Once packets
      // come several to a poll, their answers share packets, which costs the peer far fewer waits.
      boolean lone =
          ++packetsInPoll == 1 && packetsInLastPoll <= 1 && isLone(buffer, offset, length);
      writer.expectLoneMessage(lone);
      reader.read(buffer, offset, length);
      if (lone) {
        writer.expectLoneMessage(false);
        writer.commit();
      }
    }
  }

  private static boolean isLone(ByteBuffer packet, int offset, int length) {
    return length <= LONE_REST || length - Frame.length(Words.getLong(packet, offset)) <= LONE_REST;
  }

  @Override
  public void onCompleted(int count) {
    parts.transfers.complete(count);
  }

  @Override
  public void onClosed(PenstockException cause) {
    if (loop.visits().isUnderWay()) {
      linkEnd = cause;
      return;
    }
    // What had arrived is delivered first, however many turns that would have taken.
    while (reader.hasPostponed() && ending == null) {
      turn.begin();
      reader.readPostponed();
    }
    closing.onLinkClosed(cause);
  }

  boolean isEnding() {
    return ending != null;
  }

  Mono<Void> onClose() {
    return closed.await();
  }

  /** Refuses new work at once, and aborts from a later task. Any thread may call this. */
  void abort(PenstockException cause) {
    parts.calls.refuseIncoming(parts.notice::send);
    parts.context.lifecycle.refuse(cause);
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
          loop.execute(() -> parts.dropUnread(cause));
        });
  }

  @Override
  public void onTaskLost(Throwable error) {
    // An endpoint without work of its own has nobody who could wait for the task for ever.
    if (parts.isDrained() && !parts.context.lifecycle.isRefusing()) {
      liveness.restart();
      woken = false;
      wake();
    } else {
      fail(error);
    }
  }

  /** Frees what an idle endpoint need not keep. */
  void trim() {
    parts.trim();
  }

  @Override
  public void fail(Throwable error) {
    if (ending == null) {
      // Frames may have been lost, so it must not go on even if describing that throws too.
      broken = broken != null ? broken : error;
      woken = false;
      wake();
      end(Manner.FAILED, Errors.ofLibrary("the endpoint failed", broken));
    }
  }

  /** Ends the endpoint in its next round, outside any callback. The first cause stays. */
  void end(Manner manner, PenstockException cause) {
    if (ending == null) {
      // First, since it may meet a full heap, and an ending that was never woken for would hang.
      closing.onEnding(cause);
      ending = new Ending(manner, cause);
      woken = false;
      wake();
    }
  }

  private void terminate(Ending end) {
    if (teardown == null) {
      List<Runnable> after =
          List.of(
              liveness::stop,
              closing::stop,
              reader::close,
              () -> loop.recovery().remove(this),
              () -> owner.onEnded(this),
              afterEnd,
              parts.notice::retire,
              () -> closed.open(end.error()));
      teardown = new EndingSteps(parts, end, endpoint, closing.lingerNanos(end), after);
    }
    teardown.run();
    ended = true;
  }
}
