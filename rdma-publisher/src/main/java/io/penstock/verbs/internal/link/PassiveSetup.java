package io.penstock.verbs.internal.link;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.os.Entropy;
import io.penstock.verbs.internal.abi.IbvDevice;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The end that accepted the handshake. It listens on a port of its own for a request, which must
 * carry the token that it sent through the authenticated socket. A connector that hears no answer
 * withdraws its request and makes a second, which replaces the first.
 */
final class PassiveSetup extends Setup {
  private static final int BACKLOG = 8;

  /**
   * Longer than the connector waits, so that it is the one to find a bad path, and remembers it.
   */
  private static final long PROBE_MILLIS = 2000;

  private static final int MAX_REQUESTS = 2;

  /** How soon a second request follows the withdrawal of the first. */
  private static final long REPLACEMENT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private int requests;
  private @Nullable CmId latest;
  private EventLoop.Handle giveUp = () -> {};

  PassiveSetup(VerbsDomain domain, SetupChannel channel) {
    super(domain, channel);
  }

  @Override
  void openOn(CmChannel cm) {
    CmId listener = domain.choice().bind(cm, handshakeAddress(), null);
    QueuePairParameters ours = ourParameters(Entropy.nextLong(), Entropy.nextLong(), listener);
    listener.onEvent(event -> fail("the RDMA listener ended with " + event));
    listener.listen(BACKLOG, (id, request) -> onRequest(listener, ours, id, request));
    // Sent last, because the peer connects as soon as it has the address.
    channel.send(ours.encode());
  }

  private void onRequest(CmId listener, QueuePairParameters ours, CmId id, RdmaCmEvent request) {
    QueuePairParameters theirs = QueuePairParameters.decode(request.privateData());
    if (requests == MAX_REQUESTS || theirs == null || !theirs.hasTokenOf(ours)) {
      // Anyone on the RDMA network can reach the listener. It stays open, so that a stranger's
      // request does not end the set-up.
      id.reject();
      return;
    }
    giveUp.cancel();
    if (latest != null) {
      abandon(latest);
    }
    latest = id;
    requests++;
    checkMtu(id, ours.mtu());
    try {
      accept(listener, ours, id, theirs);
    } catch (PenstockException e) {
      // A request that was withdrawn before its accept has no event: the calls on it just fail.
      if (requests == MAX_REQUESTS || e.reason() == Reason.OUT_OF_RESOURCES) {
        throw e;
      }
      giveUp = unlessDecided(REPLACEMENT_NANOS, () -> fail(e.getMessage()));
    }
  }

  private void accept(
      CmId listener, QueuePairParameters ours, CmId id, QueuePairParameters theirs) {
    shortenAckTimeout(id);
    prepareLink(id, ours, theirs);
    // iWARP runs on TCP, which finds the path's MTU itself, and only its connector may send first.
    boolean iwarp = requireNonNull(id.device()).protocol() == IbvDevice.Protocol.IWARP;
    id.onEvent(
        event -> {
          if (requests < MAX_REQUESTS && event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_REJECTED) {
            // Withdrawn. If no other request follows, the connector says why in the handshake.
            return;
          }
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
