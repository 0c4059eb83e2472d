package io.penstock.verbs.internal.link;

import io.penstock.spi.SetupChannel;
import io.penstock.spi.os.Entropy;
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

  PassiveSetup(VerbsDomain domain, SetupChannel channel) {
    super(domain, channel);
  }

  @Override
  void open(CmChannel cm) {
    CmId listener = domain.choice().bind(cm, handshakeAddress(), null);
    QueuePairParameters ours =
        QueuePairParameters.of(Entropy.nextLong(), Entropy.nextLong(), listener);
    listener.onEvent(event -> fail("the RDMA listener ended with " + event));
    listener.listen(BACKLOG, (id, request) -> onRequest(listener, ours, id, request));
    // Sent last, because the peer connects as soon as it has the address.
    channel.send(ours.encode());
  }

  private void onRequest(CmId listener, QueuePairParameters ours, CmId id, RdmaCmEvent request) {
    QueuePairParameters theirs = QueuePairParameters.decode(request.privateData());
    if (theirs == null || !theirs.hasTokenOf(ours)) {
      // Anyone on the RDMA network can reach the listener. It stays open, so that a stranger's
      // request does not end the set-up.
      id.reject();
      return;
    }
    listener.close();
    prepareLink(id, ours, theirs);
    id.onEvent(event -> conclude(id, event, theirs));
    id.accept(RdmaConnParam.reliable(new byte[0], Math.min(ours.readDepth(), theirs.readDepth())));
  }

  @Override
  public void onMessage(ByteBuffer message) {
    fail("the peer sent a verbs set-up message out of turn");
  }
}
