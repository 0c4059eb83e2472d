package io.penstock.verbs.internal.cm;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.IbvPathData;
import io.penstock.verbs.internal.abi.IbvPortAttr;
import io.penstock.verbs.internal.abi.IbvSaPathRec;
import io.penstock.verbs.internal.abi.Libraries;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaCmId;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.abi.RdmaJoinAttr;
import io.penstock.verbs.internal.device.Device;
import io.penstock.verbs.internal.device.Devices;
import io.penstock.verbs.internal.device.Workers;
import java.lang.ref.Reference;
import java.net.InetSocketAddress;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Owns one id of the connection manager. */
public final class CmId {
  private static final int RESOLVE_TIMEOUT_MILLIS = 5000;

  private final long handle;
  private final CmChannel channel;
  private Consumer<RdmaCmEvent> onEvent = event -> {};
  private BiConsumer<CmId, RdmaCmEvent> onRequest = (id, event) -> id.close();
  private volatile boolean closed;

  /** Whether another thread is resolving the route, so that the id must not be destroyed yet. */
  private boolean lent;

  CmId(long handle, CmChannel channel) {
    this.handle = handle;
    this.channel = channel;
  }

  public long handle() {
    return handle;
  }

  /** Sets who hears of this id's events. Those that change nothing for it are left out. */
  public void onEvent(Consumer<RdmaCmEvent> handler) {
    onEvent = handler;
  }

  void deliver(RdmaCmEvent event) {
    RdmaCmEvent.Type type = event.type();
    if (!closed
        && type != null
        && type != RdmaCmEvent.Type.RDMA_CM_EVENT_ADDR_CHANGE
        && type != RdmaCmEvent.Type.RDMA_CM_EVENT_TIMEWAIT_EXIT) {
      onEvent.accept(event);
    }
  }

  void deliverRequest(CmId request, RdmaCmEvent event) {
    onRequest.accept(request, event);
  }

  /** Returns the device that binding or resolving chose; null for loopback and wildcards. */
  public @Nullable Device device() {
    long context = RdmaCmId.context(handle);
    return context == 0 ? null : Devices.of(context);
  }

  /** Returns the state of the chosen device's port. */
  public IbvPortAttr port() {
    return requireNonNull(device()).port(RdmaCmId.devicePort(handle));
  }

  public InetSocketAddress localAddress() {
    return requireNonNull(RdmaCmId.source(handle));
  }

  /** Returns the route; null before it is resolved, and on iWARP. */
  public @Nullable IbvSaPathRec route() {
    return RdmaCmId.route(handle);
  }

  /** Sets the traffic class of a route that is yet to be resolved. */
  public void setTrafficClass(int trafficClass) {
    Block value = Block.of(new byte[] {(byte) trafficClass});
    check(
        "rdma_set_option",
        setOption(Constants.RDMA_OPTION_ID, Constants.RDMA_OPTION_ID_TOS, value),
        null);
  }

  /**
   * Has a lost packet sent again after 4.096 µs times two to this power. A kernel that lacks the
   * option keeps its own time, which is only slower.
   */
  public void suggestAckTimeout(int exponent) {
    setOption(
        Constants.RDMA_OPTION_ID,
        Constants.RDMA_OPTION_ID_ACK_TIMEOUT,
        Block.of(new byte[] {(byte) exponent}));
  }

  private int setOption(int level, int name, Block value) {
    try {
      return Libraries.cm().rdma_set_option(handle, level, name, value.address(), value.size());
    } finally {
      Reference.reachabilityFence(value);
    }
  }

  /** Returns 0, or the errno. */
  public int tryBind(InetSocketAddress address) {
    Block sockaddr = Block.of(address);
    try {
      return Libraries.cm().rdma_bind_addr(handle, sockaddr.address()) < 0 ? Natives.errno() : 0;
    } finally {
      Reference.reachabilityFence(sockaddr);
    }
  }

  /** Listens. The handler owns the new id that comes with each request. */
  public void listen(int backlog, BiConsumer<CmId, RdmaCmEvent> handler) {
    onRequest = handler;
    check("rdma_listen", Libraries.cm().rdma_listen(handle, backlog), null);
  }

  /**
   * Finds the device that leads to a peer, from the bound address if there is one. The handler gets
   * {@code ADDR_RESOLVED} or the error, and all later events.
   */
  public void resolveAddress(InetSocketAddress peer, Consumer<RdmaCmEvent> handler) {
    onEvent = handler;
    Block to = Block.of(peer);
    int result = Libraries.cm().rdma_resolve_addr(handle, 0, to.address(), RESOLVE_TIMEOUT_MILLIS);
    check("rdma_resolve_addr for " + peer.getAddress().getHostAddress(), result, to);
  }

  /**
   * Finds the route, and reports {@code ROUTE_RESOLVED} or {@code ROUTE_ERROR}. Where ibacm runs,
   * the call waits for that daemon, so another thread makes it.
   *
   * @param onRefused hears, on the loop, if the call fails and so no event will come
   */
  public void resolveRoute(Consumer<PenstockException> onRefused) {
    try {
      Workers.ROUTES.execute(
          () -> {
            boolean failed =
                !closed && Libraries.cm().rdma_resolve_route(handle, RESOLVE_TIMEOUT_MILLIS) < 0;
            int errno = failed ? Natives.errno() : 0;
            channel.loop().execute(() -> takeBack(errno, onRefused));
          });
    } catch (RejectedExecutionException e) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          "too many RDMA routes are being resolved; check that ibacm answers, or stop it");
    }
    lent = true;
  }

  private void takeBack(int errno, Consumer<PenstockException> onRefused) {
    lent = false;
    if (closed) {
      destroy();
    } else if (errno != 0) {
      channel.guarded(
          () ->
              onRefused.accept(Errno.failure(Reason.CONNECT_FAILED, "rdma_resolve_route", errno)));
    }
  }

  /**
   * Uses a route that was resolved before, and reports {@code ROUTE_RESOLVED}; false if the kernel
   * will not take it.
   */
  public boolean reuseRoute(IbvPathData route) {
    return setOption(Constants.RDMA_OPTION_IB, Constants.RDMA_OPTION_IB_PATH, route) == 0;
  }

  public void connect(RdmaConnParam parameters) {
    check("rdma_connect", Libraries.cm().rdma_connect(handle, parameters.address()), parameters);
  }

  public void accept(RdmaConnParam parameters) {
    check("rdma_accept", Libraries.cm().rdma_accept(handle, parameters.address()), parameters);
  }

  /** Refuses the request that this id came with, and destroys the id. */
  public void reject() {
    Libraries.cm().rdma_reject(handle, 0, 0);
    close();
  }

  /** Moves the queue pair to its error state and tells the peer, if it was connected. */
  public void disconnect() {
    Libraries.cm().rdma_disconnect(handle);
  }

  /**
   * Starts to join a group, and returns 0 or the errno. A receiver's queue pair is attached as the
   * join's event is read.
   */
  public int tryJoin(RdmaJoinAttr group) {
    try {
      return Libraries.cm().rdma_join_multicast_ex(handle, group.address(), 0) < 0
          ? Natives.errno()
          : 0;
    } finally {
      Reference.reachabilityFence(group);
    }
  }

  /** Detaches the queue pair, which cannot be destroyed before, and leaves the group. */
  public void leave(RdmaJoinAttr group) {
    try {
      Libraries.cm().rdma_leave_multicast(handle, group.groupAddress());
    } finally {
      Reference.reachabilityFence(group);
    }
  }

  /** Destroys the id, whose queue pair must be gone. Calling this again does nothing. */
  public void close() {
    if (!closed) {
      closed = true;
      if (!lent) {
        destroy();
      }
    }
  }

  private void destroy() {
    Libraries.cm().rdma_destroy_id(handle);
    channel.onDestroyed(this);
  }

  private static void check(String call, int result, @Nullable Block argument) {
    try {
      if (result < 0) {
        throw Errno.failure(Reason.CONNECT_FAILED, call);
      }
    } finally {
      Reference.reachabilityFence(argument);
    }
  }
}
