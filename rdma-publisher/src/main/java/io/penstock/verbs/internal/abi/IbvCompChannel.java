package io.penstock.verbs.internal.abi;

/** Where a completion queue's events arrive. */
@Layout("ibv_comp_channel")
public final class IbvCompChannel {
  private static final int FD = 8;

  private IbvCompChannel() {}

  public static int descriptor(long channel) {
    return Block.intAt(channel + FD);
  }
}
