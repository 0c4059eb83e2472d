package io.penstock.verbs.internal.ud;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Errno;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaJoinAttr;
import io.penstock.verbs.internal.cm.CmId;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A port's place in a multicast group, which it takes again when a subnet manager that has
 * restarted forgets it.
 */
final class Membership {
  private static final int ENETRESET = 102;

  /** The kernel's own number for "not supported", which has no name outside it. */
  private static final int ENOTSUPP = 524;

  private static final int MAX_ATTEMPTS = 60;
  private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final CmId id;
  private final EventLoop loop;
  private final InetAddress group;
  private final RdmaJoinAttr attributes;
  private final PortProvider.Events events;
  private final Consumer<RdmaCmEvent> onJoined;
  private EventLoop.Handle pause = () -> {};

  /** Whether the library holds a join, be it under way, done or failed. */
  private boolean asked;

  /** The joins since the membership was lost; 0 while it is not. */
  private int attempts;

  /** Starts to join, or throws. Each join that succeeds goes to {@code onJoined}. */
  Membership(
      CmId id,
      EventLoop loop,
      InetAddress group,
      boolean receives,
      PortProvider.Events events,
      Consumer<RdmaCmEvent> onJoined) {
    this.id = id;
    this.loop = loop;
    this.group = group;
    this.events = events;
    this.onJoined = onJoined;
    attributes = new RdmaJoinAttr(group, receives);
    int errno = ask();
    if (errno == ENOTSUPP && group instanceof Inet6Address) {
      throw new PenstockException(
          Reason.UNSUPPORTED,
          "Linux has no IPv6 multicast groups over RoCE v2; use an IPv4 group and address");
    }
    if (errno != 0) {
      throw Errno.failure(Reason.CONNECT_FAILED, "rdma_join_multicast_ex", errno);
    }
  }

  private int ask() {
    int errno = id.tryJoin(attributes);
    asked = errno == 0;
    return errno;
  }

  /** Handles an event of the port's id, and returns false for one that must end the port. */
  boolean onEvent(RdmaCmEvent event) {
    if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_MULTICAST_JOIN) {
      attempts = 0;
      onJoined.accept(event);
    } else if (event.type() != RdmaCmEvent.Type.RDMA_CM_EVENT_MULTICAST_ERROR) {
      return false;
    } else if (attempts > 0) {
      retry(event.toString());
    } else if (event.status() == -ENETRESET) {
      events.onMembershipLost();
      rejoin();
    } else {
      return false;
    }
    return true;
  }

  private void rejoin() {
    leave();
    attempts++;
    int errno = ask();
    if (errno != 0) {
      retry(Errno.describe("rdma_join_multicast_ex", errno));
    }
  }

  /** The new subnet manager may not be answering yet. */
  private void retry(String cause) {
    if (attempts < MAX_ATTEMPTS) {
      pause.cancel();
      pause = loop.schedule(PAUSE_NANOS, this::rejoin);
      return;
    }
    events.onFailed(
        new PenstockException(
            Reason.TRANSPORT_ERROR,
            "the network forgot the group "
                + group.getHostAddress()
                + ", and "
                + MAX_ATTEMPTS
                + " attempts to join it again failed, the last with "
                + cause
                + "; check that a subnet manager runs"));
  }

  void leave() {
    pause.cancel();
    if (asked) {
      asked = false;
      id.leave(attributes);
    }
  }
}
