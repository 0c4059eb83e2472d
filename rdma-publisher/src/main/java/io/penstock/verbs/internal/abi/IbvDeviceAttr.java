package io.penstock.verbs.internal.abi;

import io.penstock.spi.LinkLimits;

/** A device's limits. */
@Layout("ibv_device_attr")
public final class IbvDeviceAttr extends Block {
  private static final int SIZE = 232;
  private static final int MAX_QP = 108;
  private static final int MAX_QP_WR = 112;
  private static final int MAX_SGE = 120;
  private static final int MAX_SGE_RD = 124;
  private static final int MAX_CQE = 132;
  private static final int MAX_MR = 136;
  private static final int MAX_QP_RD_ATOM = 144;
  private static final int MAX_QP_INIT_RD_ATOM = 156;
  private static final int ATOMIC_CAP = 164;
  private static final int PHYS_PORT_CNT = 227;

  private static final int IBV_ATOMIC_HCA = 1;
  private static final int IBV_ATOMIC_GLOB = 2;

  public IbvDeviceAttr() {
    super(SIZE);
  }

  public int maxQueuePairs() {
    return bytes.getInt(MAX_QP);
  }

  public int maxRequests() {
    return bytes.getInt(MAX_QP_WR);
  }

  public int maxPieces() {
    return bytes.getInt(MAX_SGE);
  }

  /** Returns the most pieces of a read. Drivers with no separate limit leave it 0. */
  public int maxReadPieces() {
    int stated = bytes.getInt(MAX_SGE_RD);
    return stated > 0 ? stated : maxPieces();
  }

  public int maxCompletions() {
    return bytes.getInt(MAX_CQE);
  }

  public int maxRegistrations() {
    return bytes.getInt(MAX_MR);
  }

  /** Returns how many reads and atomics a queue pair can have in flight, in either role. */
  public int readDepth() {
    return Math.min(bytes.getInt(MAX_QP_RD_ATOM), bytes.getInt(MAX_QP_INIT_RD_ATOM));
  }

  public LinkLimits.Atomics atomics() {
    return switch (bytes.getInt(ATOMIC_CAP)) {
      case IBV_ATOMIC_HCA -> LinkLimits.Atomics.DEVICE;
      case IBV_ATOMIC_GLOB -> LinkLimits.Atomics.GLOBAL;
      default -> LinkLimits.Atomics.NONE;
    };
  }

  public int ports() {
    return Byte.toUnsignedInt(bytes.get(PHYS_PORT_CNT));
  }
}
