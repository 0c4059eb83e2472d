package io.penstock.verbs.internal.abi;

/** A queue pair. */
@Layout("ibv_qp")
public final class IbvQp {
  private static final int QP_NUM = 52;

  private IbvQp() {}

  public static int number(long qp) {
    return Block.intAt(qp + QP_NUM);
  }
}
