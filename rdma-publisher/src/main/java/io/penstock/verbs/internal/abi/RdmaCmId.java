package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Natives;
import io.penstock.spi.os.Sockaddr;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** The connection manager's counterpart of a socket. */
@Layout("rdma_cm_id")
public final class RdmaCmId {
  private static final int VERBS = 0;
  private static final int QP = 24;
  private static final int ROUTE__ADDR__SRC_ADDR = 32;
  private static final int ROUTE__PATH_REC = 328;
  private static final int PORT_NUM = 348;

  private RdmaCmId() {}

  /** Returns the device's context, or 0 while the id is bound to no device. */
  public static long context(long id) {
    return Block.pointerAt(id + VERBS);
  }

  public static long queuePair(long id) {
    return Block.pointerAt(id + QP);
  }

  /** Returns the route; null before it is resolved, and on iWARP, which has none. */
  public static @Nullable IbvSaPathRec route(long id) {
    long route = Block.pointerAt(id + ROUTE__PATH_REC);
    return route == 0 ? null : new IbvSaPathRec(route);
  }

  public static int devicePort(long id) {
    return Byte.toUnsignedInt(Natives.view(id + PORT_NUM, 1).get(0));
  }

  public static @Nullable InetSocketAddress source(long id) {
    return Sockaddr.read(Natives.view(id + ROUTE__ADDR__SRC_ADDR, Sockaddr.SIZE), 0);
  }
}
