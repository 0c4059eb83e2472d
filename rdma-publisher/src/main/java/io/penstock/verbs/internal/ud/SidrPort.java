package io.penstock.verbs.internal.ud;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Errno;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.IbvDevice;
import io.penstock.verbs.internal.abi.IbvPathData;
import io.penstock.verbs.internal.abi.IbvSaPathRec;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.cm.CmChannel;
import io.penstock.verbs.internal.cm.CmId;
import io.penstock.verbs.internal.cm.HostCache;
import io.penstock.verbs.internal.device.Device;
import io.penstock.verbs.internal.device.Teardown;
import io.penstock.verbs.internal.link.VerbsDomain;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Requests and replies through the connection manager's service ID resolution (SIDR), which needs
 * no queue pair. Each request has an id of its own at both ends, for just as long as it lasts.
 */
class SidrPort implements PortProvider.Port {
  private static final int MAX_REQUEST = 180;
  private static final int BACKLOG = 1024;
  private static final int ETIMEDOUT = 110;

  /** The status of a reply from a host on which nothing listens at the port. */
  private static final int SIDR_UNSUPPORTED = 1;

  final CmId id;
  final PortProvider.Events events;
  private final CmChannel channel;
  private final InetSocketAddress address;
  private final Teardown teardown;
  private final @Nullable Integer trafficClass;

  /**
   * Spares a run of requests to one host all but one question to the subnet manager, or to ibacm.
   * Nothing reports a route that has changed, so none is kept for long.
   */
  private final HostCache<IbvPathData> routes =
      new HostCache<>(Duration.ofSeconds(10), System::nanoTime);

  SidrPort(
      EventLoop loop,
      InetSocketAddress wanted,
      VerbsDomain domain,
      PortProvider.Events events,
      Teardown teardown) {
    this.events = events;
    this.teardown = teardown;
    trafficClass = domain.trafficClass();
    channel = teardown.open(() -> new CmChannel(loop, events::onFailed), CmChannel::close);
    id = channel.open(Constants.RDMA_PS_UDP);
    int errno = id.tryBind(wanted);
    Device device = errno == 0 ? id.device() : null;
    if (device == null) {
      throw cannotBind(
          wanted,
          (errno == 0 ? "it names no single RDMA device" : Errno.describe("rdma_bind_addr", errno))
              + "; give an address of an RDMA port's network interface, with a free port or 0");
    }
    if (device.protocol() != IbvDevice.Protocol.INFINIBAND) {
      throw cannotBind(
          wanted, "it belongs to " + device.name() + ", which is neither InfiniBand nor RoCE");
    }
    if (!domain.choice().allows(device)) {
      throw cannotBind(
          wanted, "it belongs to " + device.name() + ", which rdmaDevice(..) rules out");
    }
    if (!id.port().isActive()) {
      throw cannotBind(wanted, device.portStates() + "; bring the port up");
    }
    address = id.localAddress();
    id.onEvent(this::onUnexpected);
  }

  private static PenstockException cannotBind(InetSocketAddress address, String cause) {
    return new PenstockException(
        Reason.BIND_FAILED, "cannot bind " + format(address) + ": " + cause);
  }

  private static String format(InetSocketAddress address) {
    String host = address.getAddress().getHostAddress();
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
  }

  final void onUnexpected(RdmaCmEvent event) {
    events.onFailed(
        new PenstockException(
            Reason.TRANSPORT_ERROR, "the port " + format(address) + " met " + event));
  }

  /** Answers requests, with replies that name a queue pair. */
  final void listen(int queuePair) {
    id.listen(BACKLOG, (request, event) -> answer(request, event, queuePair));
  }

  private void answer(CmId request, RdmaCmEvent event, int queuePair) {
    byte[] reply = events.onRequest(event.privateData());
    if (reply == null) {
      request.reject();
      return;
    }
    try {
      request.accept(RdmaConnParam.sidr(reply, queuePair));
    } catch (PenstockException e) {
      // The peer repeats its request, and its own time-out tells it if no reply gets through.
      LoggerFactory.getLogger(SidrPort.class).debug("{} could not reply", address, e);
    } finally {
      request.close();
    }
  }

  @Override
  public final InetSocketAddress address() {
    return address;
  }

  @Override
  public int maxFrame() {
    return MAX_REQUEST;
  }

  @Override
  public final EventLoop.Handle request(
      InetSocketAddress peer, byte[] request, PortProvider.ReplyHandler handler) {
    CmId requestId = channel.open(Constants.RDMA_PS_UDP);
    try {
      int errno = requestId.tryBind(new InetSocketAddress(address.getAddress(), 0));
      if (errno != 0) {
        throw Errno.failure(Reason.CONNECT_FAILED, "rdma_bind_addr", errno);
      }
      if (trafficClass != null) {
        requestId.setTrafficClass(trafficClass);
      }
      requestId.resolveAddress(peer, new Exchange(requestId, peer, request, handler)::onEvent);
    } catch (RuntimeException | Error e) {
      requestId.close();
      throw e;
    }
    return requestId::close;
  }

  /** One request on its way: address, route, request and reply. */
  private final class Exchange {
    private final CmId requestId;
    private final InetSocketAddress peer;
    private final byte[] request;
    private final PortProvider.ReplyHandler handler;
    private boolean reusedRoute;

    Exchange(
        CmId requestId, InetSocketAddress peer, byte[] request, PortProvider.ReplyHandler handler) {
      this.requestId = requestId;
      this.peer = peer;
      this.request = request;
      this.handler = handler;
    }

    void onEvent(RdmaCmEvent event) {
      if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ADDR_RESOLVED) {
        attempt(this::findRoute);
      } else if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ROUTE_RESOLVED) {
        attempt(this::send);
      } else if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_ESTABLISHED) {
        requestId.close();
        handler.onReply(event.privateData(), () -> path(event));
      } else {
        fail(explain(event, format(peer)));
      }
    }

    /** A failure ends this request, and not the port. */
    private void attempt(Runnable step) {
      try {
        step.run();
      } catch (PenstockException e) {
        fail(e);
      }
    }

    private void findRoute() {
      IbvPathData known = routes.get(peer.getAddress());
      reusedRoute = known != null && requestId.reuseRoute(known);
      if (!reusedRoute) {
        requestId.resolveRoute(this::fail);
      }
    }

    private void send() {
      IbvSaPathRec route = reusedRoute ? null : requestId.route();
      if (route != null) {
        routes.put(peer.getAddress(), new IbvPathData(route));
      }
      requestId.connect(RdmaConnParam.sidr(request, 0));
    }

    private void fail(PenstockException cause) {
      requestId.close();
      handler.onFailed(cause);
    }
  }

  /** Rejection and silence are the same event, told apart by the status. */
  private static PenstockException explain(RdmaCmEvent event, String peer) {
    if (event.status() == -ETIMEDOUT) {
      return new PenstockException(Reason.TIMED_OUT, peer + " did not answer: " + event);
    }
    if (event.type() != RdmaCmEvent.Type.RDMA_CM_EVENT_UNREACHABLE || event.status() <= 0) {
      return new PenstockException(Reason.CONNECT_FAILED, "cannot reach " + peer + ": " + event);
    }
    return new PenstockException(
        Reason.REJECTED,
        peer
            + " rejected the request: "
            + (event.status() == SIDR_UNSUPPORTED
                ? "nothing is bound there"
                : "it has another secret or version, is another kind of port, or is overloaded"));
  }

  /** Returns the way to the queue pair that an event names. */
  PortProvider.Path path(RdmaCmEvent event) {
    throw new UnsupportedOperationException("this port has no queue pair");
  }

  @Override
  public final void close() {
    teardown.run();
  }
}
