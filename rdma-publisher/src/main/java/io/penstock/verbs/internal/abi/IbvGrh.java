package io.penstock.verbs.internal.abi;

/** The routing header, for which every datagram's receive buffer starts with room. */
@Layout("ibv_grh")
public final class IbvGrh {
  public static final int SIZE = 40;

  private IbvGrh() {}
}
