package io.penstock.verbs.internal.abi;

/** A registration. */
@Layout("ibv_mr")
public final class IbvMr {
  private static final int LKEY = 36;
  private static final int RKEY = 40;

  private IbvMr() {}

  public static int localKey(long mr) {
    return Block.intAt(mr + LKEY);
  }

  public static int remoteKey(long mr) {
    return Block.intAt(mr + RKEY);
  }
}
