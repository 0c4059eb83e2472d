package io.penstock.verbs.internal.link;

import static java.util.Objects.requireNonNull;

import io.penstock.spi.LinkSetup;
import io.penstock.spi.SetupChannel;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import io.penstock.verbs.internal.device.ProtectionDomain;
import io.penstock.verbs.internal.device.Teardown;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** What both ends of a set-up share: one outcome, and everything to free if that is failure. */
abstract class Setup implements LinkSetup {
  final VerbsDomain domain;
  final SetupChannel channel;
  private final Teardown teardown = new Teardown();
  private @Nullable VerbsLink link;
  private boolean decided;

  Setup(VerbsDomain domain, SetupChannel channel) {
    this.domain = domain;
    this.channel = channel;
  }

  /** Takes this end's first step. */
  abstract void open(CmChannel cm);

  final void begin() {
    try {
      CmChannel cm = new CmChannel(channel.loop(), cause -> fail(cause.getMessage()));
      teardown.add(cm::close);
      open(cm);
    } catch (RuntimeException e) {
      teardown.run();
      throw e;
    }
  }

  /** Creates the link's queues with receives posted, so that the peer may send once connected. */
  final void prepareLink(CmId id, QueuePairParameters ours, QueuePairParameters theirs) {
    ProtectionDomain memory = domain.on(requireNonNull(id.device()));
    link = new VerbsLink(id, memory, domain.sendQueueDepth(), ours, theirs, channel, teardown);
  }

  /** Ends the set-up on the event that answers a connect or an accept. */
  final void conclude(CmId id, RdmaCmEvent event, QueuePairParameters theirs) {
    if (event.type() != RdmaCmEvent.Type.RDMA_CM_EVENT_ESTABLISHED) {
      fail(
          "no RDMA connection with "
              + theirs.address().getAddress().getHostAddress()
              + ": "
              + event
              + "; check the path with `rping`, or choose a device with rdmaDevice(..)");
    } else if (!decided) {
      decided = true;
      VerbsLink established = requireNonNull(link);
      id.onEvent(established::onCmEvent);
      channel.succeed(established);
    }
  }

  final void fail(String reason) {
    if (!decided) {
      decided = true;
      channel.fail(reason);
    }
  }

  /** Returns the address at which the handshake runs on this host, if it has one. */
  final @Nullable InetAddress handshakeAddress() {
    InetSocketAddress local = channel.socket().localAddress();
    return local == null ? null : local.getAddress();
  }

  @Override
  public final void abort() {
    decided = true;
    teardown.run();
  }
}
