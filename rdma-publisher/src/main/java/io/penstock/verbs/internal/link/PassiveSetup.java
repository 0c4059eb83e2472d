package io.penstock.verbs.internal.link;

import static java.util.Objects.requireNonNull;

import io.penstock.spi.SetupChannel;
import io.penstock.spi.os.Entropy;
import io.penstock.verbs.internal.abi.IbvDevice;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import java.nio.ByteBuffer;

/**
 * The end that accepted the handshake. It listens on a port of its own for one request, which must
 * carry the token that it sent through the authenticated socket.
 */
final class PassiveSetup extends Setup {
  private static final int BACKLOG = 8;

  /**
   * Longer than the connector waits, so that it is the one to find a bad path, and remembers it.
   */
  private static final long PROBE_MILLIS = 2000;

  private boolean accepted;

  PassiveSetup(VerbsDomain domain, SetupChannel channel) {
    super(domain, channel);
  }

  @Override
  void open(CmChannel cm) {
    CmId listener = domain.choice().bind(cm, handshakeAddress(), null);
    QueuePairParameters ours =
        QueuePairParameters.of(
            Entropy.nextLong(), Entropy.nextLong(), listener, domain.trafficClass());
    listener.onEvent(event -> fail("the RDMA listener ended with " + event));
    listener.listen(BACKLOG, (id, request) -> onRequest(listener, ours, id, request));
    // Sent last, because the peer connects as soon as it has the address.
    channel.send(ours.encode());
  }

  private void onRequest(CmId listener, QueuePairParameters ours, CmId id, RdmaCmEvent request) {
    QueuePairParameters theirs = QueuePairParameters.decode(request.privateData());
    if (accepted || theirs == null || !theirs.hasTokenOf(ours)) {
      // Anyone on the RDMA network can reach the listener. It stays open, so that a stranger's
      // request does not end the set-up.
      id.reject();
      return;
    }
    accepted = true;
    checkMtu(id, ours.mtu());
    shortenAckTimeout(id);
    prepareLink(id, ours, theirs);
    // iWARP runs on TCP, which finds the path's MTU itself, and only its connector may send first.
    boolean iwarp = requireNonNull(id.device()).protocol() == IbvDevice.Protocol.IWARP;
    id.onEvent(
        event -> {
          // No earlier: irdma fails the accept of a request whose listener has gone.
          listener.close();
          conclude(id, event, theirs, iwarp ? 0 : PROBE_MILLIS);
        });
    id.accept(RdmaConnParam.reliable(new byte[0], Math.min(ours.readDepth(), theirs.readDepth())));
  }

  @Override
  public void onMessage(ByteBuffer message) {
    fail("the peer sent a verbs set-up message out of turn");
  }
}
