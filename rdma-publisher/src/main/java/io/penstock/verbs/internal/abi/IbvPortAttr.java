package io.penstock.verbs.internal.abi;

/** A port's state and limits. The exported query fills only the members of the oldest version. */
@Layout("ibv_port_attr")
public final class IbvPortAttr extends Block {
  private static final int STATE = 0;
  private static final int ACTIVE_MTU = 8;
  private static final int MAX_MSG_SZ = 20;
  private static final int LINK_LAYER = 46;

  private static final int IBV_MTU_256 = 1;
  private static final int IBV_LINK_LAYER_ETHERNET = 2;

  private enum State {
    IBV_PORT_NOP,
    IBV_PORT_DOWN,
    IBV_PORT_INIT,
    IBV_PORT_ARMED,
    IBV_PORT_ACTIVE,
    IBV_PORT_ACTIVE_DEFER
  }

  /** Allocates far more than any version needs, because the struct grows between releases. */
  public IbvPortAttr() {
    super(256);
  }

  public boolean isActive() {
    return bytes.getInt(STATE) == State.IBV_PORT_ACTIVE.ordinal();
  }

  /** Returns a word such as {@code ACTIVE} or {@code DOWN}. */
  public String state() {
    return Names.of(State.values(), bytes.getInt(STATE)).replace("IBV_PORT_", "");
  }

  public int mtuBytes() {
    return bytesOfMtu(bytes.getInt(ACTIVE_MTU));
  }

  static int bytesOfMtu(int code) {
    return 256 << (code - IBV_MTU_256);
  }

  public long maxMessageBytes() {
    return Integer.toUnsignedLong(bytes.getInt(MAX_MSG_SZ));
  }

  public boolean isEthernet() {
    return bytes.get(LINK_LAYER) == IBV_LINK_LAYER_ETHERNET;
  }

  public String linkLayer() {
    return isEthernet() ? "Ethernet" : "InfiniBand";
  }
}
