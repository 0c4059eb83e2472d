package io.penstock.verbs.internal.cm;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.IbvPortAttr;
import io.penstock.verbs.internal.abi.LibRdmacm;
import io.penstock.verbs.internal.abi.Libraries;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaCmId;
import io.penstock.verbs.internal.abi.RdmaConnParam;
import io.penstock.verbs.internal.abi.RdmaJoinAttr;
import io.penstock.verbs.internal.device.Device;
import io.penstock.verbs.internal.device.Devices;
import java.lang.ref.Reference;
import java.net.InetSocketAddress;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Owns one id of the connection manager. */
public final class CmId {
  private static final int RESOLVE_TIMEOUT_MILLIS = 5000;

  private final long handle;
  private final Runnable onClosed;
  private Consumer<RdmaCmEvent> onEvent = event -> {};
  private BiConsumer<CmId, RdmaCmEvent> onRequest = (id, event) -> id.close();
  private boolean closed;

  CmId(long handle, Runnable onClosed) {
    this.handle = handle;
    this.onClosed = onClosed;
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
    if (type != null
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
   * Finds the device and the route to a peer, from the bound address if there is one. Then, or at
   * the first failure, the handler gets {@code ROUTE_RESOLVED} or the error, and all later events.
   */
  public void resolve(InetSocketAddress peer, Consumer<RdmaCmEvent> handler) {
    LibRdmacm cm = Libraries.cm();
    onEvent =
        event -> {
          onEvent = handler;
          if (event.type() != RdmaCmEvent.Type.RDMA_CM_EVENT_ADDR_RESOLVED
              || cm.rdma_resolve_route(handle, RESOLVE_TIMEOUT_MILLIS) < 0) {
            handler.accept(event);
          }
        };
    Block to = Block.of(peer);
    int result = cm.rdma_resolve_addr(handle, 0, to.address(), RESOLVE_TIMEOUT_MILLIS);
    check("rdma_resolve_addr for " + peer.getAddress().getHostAddress(), result, to);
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

  /** Starts to join a group. A receiver's queue pair is attached as the join's event is read. */
  public void join(RdmaJoinAttr group) {
    int result = Libraries.cm().rdma_join_multicast_ex(handle, group.address(), 0);
    check("rdma_join_multicast_ex", result, group);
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
      onClosed.run();
      Libraries.cm().rdma_destroy_id(handle);
    }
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
