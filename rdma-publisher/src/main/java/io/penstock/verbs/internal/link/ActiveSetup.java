package io.penstock.verbs.internal.link;

import static java.util.Objects.requireNonNull;

import io.penstock.spi.EventLoop;
import io.penstock.spi.SetupChannel;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The end that called {@code connect}. It waits for the other's parameters, then connects to it.
 */
final class ActiveSetup extends Setup {
  private static final long PROBE_MILLIS = 1500;

  private @Nullable CmChannel awaitingParameters;
  private EventLoop.Handle retry = () -> {};

  ActiveSetup(VerbsDomain domain, SetupChannel channel) {
    super(domain, channel);
  }

  @Override
  void openOn(CmChannel cm) {
    awaitingParameters = cm;
  }

  @Override
  public void onMessage(ByteBuffer message) {
    CmChannel cm = awaitingParameters;
    awaitingParameters = null;
    QueuePairParameters theirs = QueuePairParameters.decode(message);
    if (cm == null || theirs == null) {
      fail("the peer's verbs set-up message is out of turn, or of another version");
      return;
    }
    InetAddress peer = theirs.address().getAddress();
    // Without another transport to turn to, trying again is all there is.
    String earlier = channel.hasFallback() ? domain.bans().find(peer) : null;
    if (earlier != null) {
      fail(earlier);
      return;
    }
    // Just ahead of core's deadline, which could neither name the cause nor remember it.
    unlessDecided(
        channel.remainingNanos() / 10 * 9,
        () ->
            failPath(
                peer,
                peer.getHostAddress()
                    + " does not answer over RDMA; check that no firewall drops RoCE, which is UDP port 4791, and test the path with `rping`"));
    connect(cm, theirs, true);
  }

  private void connect(CmChannel cm, QueuePairParameters theirs, boolean mayRetry) {
    CmId id =
        domain.choice().isOpen()
            ? cm.open(Constants.RDMA_PS_TCP)
            : domain.choice().bind(cm, handshakeAddress(), theirs.address().getAddress());
    id.resolveAddress(
        inOurScope(theirs.address()),
        event -> {
          retry.cancel();
          onEvent(id, event, theirs);
          if (mayRetry && event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ROUTE_RESOLVED) {
            retryUnlessAnswered(cm, id, theirs);
          }
        });
  }

  /**
   * The kernel repeats a lost request or reply only after 4 to 7 s, which is more than a set-up has
   * by default. So a request without an answer is given up for a new one, once.
   */
  private void retryUnlessAnswered(CmChannel cm, CmId id, QueuePairParameters theirs) {
    Runnable again =
        () -> {
          abandon(id);
          connect(cm, theirs, false);
        };
    retry = unlessDecided(channel.remainingNanos() / 3, () -> cm.guarded(again));
  }

  /** A link-local address needs an interface, which only the handshake's socket can tell. */
  private InetSocketAddress inOurScope(InetSocketAddress offered) {
    InetSocketAddress remote = channel.socket().remoteAddress();
    return remote != null && remote.getAddress().equals(offered.getAddress())
        ? new InetSocketAddress(remote.getAddress(), offered.getPort())
        : offered;
  }

  private void onEvent(CmId id, RdmaCmEvent event, QueuePairParameters theirs) {
    if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ADDR_RESOLVED) {
      domain.choice().requireUsable(requireNonNull(id.device()));
      // Both options become part of the route, from which the listener's queue pair takes them.
      Integer trafficClass =
          domain.trafficClass() != null ? domain.trafficClass() : theirs.trafficClass();
      if (trafficClass != null) {
        id.setTrafficClass(trafficClass);
      }
      shortenAckTimeout(id);
      id.resolveRoute(cause -> fail(cause.getMessage()));
    } else if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ROUTE_RESOLVED) {
      checkMtu(id, theirs.mtu());
      QueuePairParameters ours = ourParameters(theirs.tokenHigh(), theirs.tokenLow(), id);
      prepareLink(id, ours, theirs);
      int readDepth = Math.min(ours.readDepth(), theirs.readDepth());
      id.connect(RdmaConnParam.reliable(ours.encode(), readDepth));
    } else {
      conclude(id, event, theirs, PROBE_MILLIS);
    }
  }
}
