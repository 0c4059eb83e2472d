package io.penstock.verbs.internal.abi;

/** Something that happened to a device, port or queue outside any request. */
@Layout("ibv_async_event")
public final class IbvAsyncEvent extends Block {
  private static final int SIZE = 16;
  private static final int ELEMENT = 0;
  private static final int EVENT_TYPE = 8;

  private enum Type {
    IBV_EVENT_CQ_ERR,
    IBV_EVENT_QP_FATAL,
    IBV_EVENT_QP_REQ_ERR,
    IBV_EVENT_QP_ACCESS_ERR,
    IBV_EVENT_COMM_EST,
    IBV_EVENT_SQ_DRAINED,
    IBV_EVENT_PATH_MIG,
    IBV_EVENT_PATH_MIG_ERR,
    IBV_EVENT_DEVICE_FATAL
  }

  public IbvAsyncEvent() {
    super(SIZE);
  }

  public String name() {
    return Names.of(Type.values(), bytes.getInt(EVENT_TYPE));
  }

  /** Returns the queue pair or completion queue that this event broke, or 0. */
  public long brokenQueue() {
    boolean broke = bytes.getInt(EVENT_TYPE) <= Type.IBV_EVENT_QP_ACCESS_ERR.ordinal();
    return broke ? bytes.getLong(ELEMENT) : 0;
  }

  public boolean brokeDevice() {
    return bytes.getInt(EVENT_TYPE) == Type.IBV_EVENT_DEVICE_FATAL.ordinal();
  }
}
