package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A copy of a connection manager's event, which stays valid after the event is acknowledged. */
@Layout("rdma_cm_event")
public final class RdmaCmEvent extends Block {
  private static final int SIZE = 80;
  private static final int ID = 0;
  private static final int LISTEN_ID = 8;
  private static final int EVENT = 16;
  private static final int STATUS = 20;
  private static final int PARAM__CONN__PRIVATE_DATA = 24;
  private static final int PARAM__CONN__PRIVATE_DATA_LEN = 32;
  private static final int PARAM__UD__AH_ATTR = 40;
  private static final int PARAM__UD__QP_NUM = 72;
  private static final int PARAM__UD__QKEY = 76;

  /** What happened. */
  public enum Type {
    RDMA_CM_EVENT_ADDR_RESOLVED,
    RDMA_CM_EVENT_ADDR_ERROR,
    RDMA_CM_EVENT_ROUTE_RESOLVED,
    RDMA_CM_EVENT_ROUTE_ERROR,
    RDMA_CM_EVENT_CONNECT_REQUEST,
    RDMA_CM_EVENT_CONNECT_RESPONSE,
    RDMA_CM_EVENT_CONNECT_ERROR,
    RDMA_CM_EVENT_UNREACHABLE,
    RDMA_CM_EVENT_REJECTED,
    RDMA_CM_EVENT_ESTABLISHED,
    RDMA_CM_EVENT_DISCONNECTED,
    RDMA_CM_EVENT_DEVICE_REMOVAL,
    RDMA_CM_EVENT_MULTICAST_JOIN,
    RDMA_CM_EVENT_MULTICAST_ERROR,
    RDMA_CM_EVENT_ADDR_CHANGE,
    RDMA_CM_EVENT_TIMEWAIT_EXIT
  }

  private final byte[] privateData;

  public RdmaCmEvent(long event) {
    super(SIZE);
    bytes.put(0, Natives.view(event, SIZE), 0, SIZE);
    long data = bytes.getLong(PARAM__CONN__PRIVATE_DATA);
    int length = data == 0 ? 0 : Byte.toUnsignedInt(bytes.get(PARAM__CONN__PRIVATE_DATA_LEN));
    privateData = new byte[length];
    if (length > 0) {
      Natives.view(data, length).get(0, privateData);
    }
  }

  /** Returns the id concerned; for a request, a new one that the receiver must destroy. */
  public long id() {
    return bytes.getLong(ID);
  }

  public long listenerId() {
    return bytes.getLong(LISTEN_ID);
  }

  /** Returns null for an event of a newer library. */
  public @Nullable Type type() {
    int type = bytes.getInt(EVENT);
    return type < Type.values().length ? Type.values()[type] : null;
  }

  /** Returns a negated errno, or the peer's reason for a refusal, or 0. */
  public int status() {
    return bytes.getInt(STATUS);
  }

  /** Returns what the peer attached, padded with zeros. */
  public ByteBuffer privateData() {
    return ByteBuffer.wrap(privateData).order(ByteOrder.LITTLE_ENDIAN);
  }

  public IbvAhAttr path() {
    try {
      return new IbvAhAttr(address() + PARAM__UD__AH_ATTR);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  public int queuePair() {
    return bytes.getInt(PARAM__UD__QP_NUM);
  }

  public int queueKey() {
    return bytes.getInt(PARAM__UD__QKEY);
  }

  /** Returns the event and its status by name. */
  @Override
  public String toString() {
    int status = status();
    return Names.of(Type.values(), bytes.getInt(EVENT))
        + (status == 0 ? "" : " (" + (status < 0 ? Errno.name(-status) : "status " + status) + ")");
  }
}
