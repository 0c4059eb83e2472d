package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Natives;

/** The path to a port or group, copied from the connection manager . */
@Layout("ibv_ah_attr")
public final class IbvAhAttr extends Block {
  private static final int SIZE = 32;
  private static final int GRH__TRAFFIC_CLASS = 22;

  IbvAhAttr(long source) {
    super(SIZE);
    bytes.put(0, Natives.view(source, SIZE), 0, SIZE);
  }

  public void setTrafficClass(int trafficClass) {
    bytes.put(GRH__TRAFFIC_CLASS, (byte) trafficClass);
  }
}
