package io.penstock.verbs.internal.abi;

/** A device as the library lists it. */
@Layout("ibv_device")
public final class IbvDevice {
  private static final int TRANSPORT_TYPE = 20;

  private static final int IBV_TRANSPORT_IB = 0;
  private static final int IBV_TRANSPORT_IWARP = 1;

  /** The protocol that a device speaks. */
  public enum Protocol {
    /** That of InfiniBand, which RoCE carries over Ethernet. */
    INFINIBAND,
    IWARP,
    /** One without reliable connections, as on EFA and usNIC. */
    OTHER
  }

  private IbvDevice() {}

  public static Protocol protocol(long device) {
    return switch (Block.intAt(device + TRANSPORT_TYPE)) {
      case IBV_TRANSPORT_IB -> Protocol.INFINIBAND;
      case IBV_TRANSPORT_IWARP -> Protocol.IWARP;
      default -> Protocol.OTHER;
    };
  }
}
