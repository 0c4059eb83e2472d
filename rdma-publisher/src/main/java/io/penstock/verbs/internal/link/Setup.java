package io.penstock.verbs.internal.link;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.verbs.internal.abi.IbvSaPathRec;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import io.penstock.verbs.internal.device.ProtectionDomain;
import io.penstock.verbs.internal.device.Teardown;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What both ends of a set-up share: one outcome, and everything to free if that is failure. */
abstract class Setup implements LinkSetup {
  /** 268 ms. A card sends a packet eight times, so it outlasts an outage of about 2 s. */
  private static final int ACK_TIMEOUT_EXPONENT = 16;

  final VerbsDomain domain;
  final SetupChannel channel;
  private final Teardown teardown = new Teardown();
  private @Nullable VerbsLink link;
  private final List<EventLoop.Handle> timers = new ArrayList<>();
  private int beforeLink;
  private boolean decided;

  Setup(VerbsDomain domain, SetupChannel channel) {
    this.domain = domain;
    this.channel = channel;
  }

  /** Takes this end's first step. */
  abstract void openOn(CmChannel cm);

  @Override
  public final void open() {
    openOn(
        teardown.open(
            () -> new CmChannel(channel.loop(), cause -> fail(cause.getMessage())),
            CmChannel::close));
  }

  /** Runs a task after a delay, unless the set-up is decided by then. */
  final EventLoop.Handle unlessDecided(long delayNanos, Runnable task) {
    if (decided) {
      return () -> {};
    }
    EventLoop.Handle timer = channel.loop().schedule(delayNanos, task);
    timers.add(timer);
    return timer;
  }

  /** Frees a connection that is not established, and its link, so that another can be tried. */
  final void abandon(CmId id) {
    link = null;
    teardown.runBackTo(beforeLink);
    id.close();
  }

  /**
   * Shortens RoCE's fixed wait for a lost packet. On InfiniBand the subnet manager knows the path's
   * own.
   */
  static void shortenAckTimeout(CmId id) {
    if (id.port().isEthernet()) {
      id.suggestAckTimeout(ACK_TIMEOUT_EXPONENT);
    }
  }

  /**
   * Throws if the route's packets are too long for the listener's port. RoCE takes a route's MTU
   * from the connector's port alone.
   */
  static void checkMtu(CmId id, int listenerMtu) {
    IbvSaPathRec route = id.route();
    if (route != null && route.mtuBytes() > listenerMtu) {
      throw new PenstockException(
          Reason.TRANSPORT_UNAVAILABLE,
          "the RDMA MTU is "
              + route.mtuBytes()
              + " at the connecting side and "
              + listenerMtu
              + " at the listener, which would drop long packets; give both network interfaces the same MTU");
    }
  }

  /** Returns this end's parameters, on the device that an id is bound to. */
  final QueuePairParameters ourParameters(long tokenHigh, long tokenLow, CmId id) {
    ReadbackWord word = ReadbackWord.allocate(domain.on(requireNonNull(id.device())), teardown);
    beforeLink = teardown.mark();
    return QueuePairParameters.of(tokenHigh, tokenLow, id, domain.trafficClass(), word);
  }

  /** Creates the link's queues with receives posted, so that the peer may send once connected. */
  final void prepareLink(CmId id, QueuePairParameters ours, QueuePairParameters theirs) {
    ProtectionDomain memory = domain.on(requireNonNull(id.device()));
    link = new VerbsLink(id, memory, domain.sendQueueDepth(), ours, theirs, channel, teardown);
  }

  /**
   * Acts on the event that answers a connect or an accept.
   *
   * @param probeMillis how long a packet of full size may take; 0 to send none
   */
  final void conclude(CmId id, RdmaCmEvent event, QueuePairParameters theirs, long probeMillis) {
    if (decided) {
      return;
    }
    InetAddress peer = theirs.address().getAddress();
    if (event.type() != RdmaCmEvent.Type.RDMA_CM_EVENT_ESTABLISHED) {
      String reason =
          "no RDMA connection with "
              + peer.getHostAddress()
              + ": "
              + event
              + "; check the path with `rping`, or choose a device with rdmaDevice(..)";
      if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_REJECTED) {
        fail(reason);
      } else {
        failPath(peer, reason);
      }
      return;
    }
    VerbsLink established = requireNonNull(link);
    id.onEvent(established::onCmEvent);
    if (probeMillis == 0) {
      succeed(peer, established);
      return;
    }
    established.probe(
        TimeUnit.MILLISECONDS.toNanos(probeMillis),
        new RequestWatch.Outcome() {
          @Override
          public void onArrived() {
            succeed(peer, established);
          }

          @Override
          public void onUnanswered() {
            IbvSaPathRec route = id.route();
            failPath(
                peer,
                "short packets reach "
                    + peer.getHostAddress()
                    + ", but one of the RDMA MTU, "
                    + (route == null ? id.port().mtuBytes() : route.mtuBytes())
                    + " bytes, does not; give both network interfaces, and every switch between them, the same MTU");
          }

          @Override
          public void onFailed(PenstockException cause) {
            fail("the RDMA connection ended at once: " + cause.getMessage());
          }
        });
  }

  private void succeed(InetAddress peer, VerbsLink established) {
    if (decide()) {
      domain.bans().onReached(peer);
      channel.succeed(established);
    }
  }

  /** Fails because of the network, which the next attempt would find in the same state. */
  final void failPath(InetAddress peer, String reason) {
    if (!decided && channel.isConnector()) {
      domain.bans().onFailed(peer, reason);
    }
    fail(reason);
  }

  final void fail(String reason) {
    if (decide()) {
      channel.fail(reason);
    }
  }

  /** Returns whether this is the first outcome. */
  private boolean decide() {
    boolean first = !decided;
    decided = true;
    timers.forEach(EventLoop.Handle::cancel);
    return first;
  }

  /** Returns the address at which the handshake runs on this host, if it has one. */
  final @Nullable InetAddress handshakeAddress() {
    InetSocketAddress local = channel.socket().localAddress();
    return local == null ? null : local.getAddress();
  }

  @Override
  public final void abort() {
    decide();
    teardown.run();
  }
}
