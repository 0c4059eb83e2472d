package io.penstock.verbs.internal.device;

import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.verbs.internal.abi.IbvAhAttr;
import io.penstock.verbs.internal.abi.Libraries;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** Owns the address handle through which datagrams reach one queue pair or group. */
public final class AddressHandle {
  private final long handle;
  private final int queuePair;
  private final int queueKey;

  /**
   * Creates the handle for the destination that a SIDR reply or a join names, in the event's
   * traffic class unless one is given.
   */
  public AddressHandle(ProtectionDomain domain, RdmaCmEvent event, @Nullable Integer trafficClass) {
    IbvAhAttr path = event.path();
    if (trafficClass != null) {
      path.setTrafficClass(trafficClass);
    }
    try {
      handle = Libraries.verbs().ibv_create_ah(domain.handle(), path.address());
    } finally {
      Reference.reachabilityFence(path);
    }
    if (handle == 0) {
      throw Errno.failure(Reason.TRANSPORT_ERROR, "ibv_create_ah");
    }
    queuePair = event.queuePair();
    queueKey = event.queueKey();
  }

  long handle() {
    return handle;
  }

  int queuePair() {
    return queuePair;
  }

  int queueKey() {
    return queueKey;
  }

  /** Call it once, when no posted request uses the handle, and before the domain is released. */
  public void close() {
    Libraries.verbs().ibv_destroy_ah(handle);
  }
}
