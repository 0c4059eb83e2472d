package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Natives;

/** The path to a port or group, copied from the connection manager and never looked into. */
@Layout("ibv_ah_attr")
public final class IbvAhAttr extends Block {
  private static final int SIZE = 32;

  IbvAhAttr(long source) {
    super(SIZE);
    bytes.put(0, Natives.view(source, SIZE), 0, SIZE);
  }
}
