package io.penstock.verbs.internal.link;

import io.penstock.spi.SetupChannel;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The end that called {@code connect}. It waits for the other's parameters, then connects to it.
 */
final class ActiveSetup extends Setup {
  private @Nullable CmChannel awaitingParameters;

  ActiveSetup(VerbsDomain domain, SetupChannel channel) {
    super(domain, channel);
  }

  @Override
  void open(CmChannel cm) {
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
    CmId id =
        domain.choice().isOpen()
            ? cm.open(Constants.RDMA_PS_TCP)
            : domain.choice().bind(cm, handshakeAddress(), theirs.address().getAddress());
    id.resolve(inOurScope(theirs.address()), event -> onEvent(id, event, theirs));
  }

  /** A link-local address needs an interface, which only the handshake's socket can tell. */
  private InetSocketAddress inOurScope(InetSocketAddress offered) {
    InetSocketAddress remote = channel.socket().remoteAddress();
    return remote != null && remote.getAddress().equals(offered.getAddress())
        ? new InetSocketAddress(remote.getAddress(), offered.getPort())
        : offered;
  }

  private void onEvent(CmId id, RdmaCmEvent event, QueuePairParameters theirs) {
    if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ROUTE_RESOLVED) {
      QueuePairParameters ours = QueuePairParameters.of(theirs.tokenHigh(), theirs.tokenLow(), id);
      prepareLink(id, ours, theirs);
      int readDepth = Math.min(ours.readDepth(), theirs.readDepth());
      id.connect(RdmaConnParam.reliable(ours.encode(), readDepth));
    } else {
      conclude(id, event, theirs);
    }
  }
}
