package io.penstock.verbs.internal.abi;

/** What a queue pair is asked to hold and, after its creation, what it really holds. */
@Layout("ibv_qp_init_attr")
public final class IbvQpInitAttr extends Block {
  private static final int SIZE = 64;
  private static final int SEND_CQ = 8;
  private static final int RECV_CQ = 16;
  private static final int CAP__MAX_SEND_WR = 32;
  private static final int CAP__MAX_RECV_WR = 36;
  private static final int CAP__MAX_SEND_SGE = 40;
  private static final int CAP__MAX_RECV_SGE = 44;
  private static final int CAP__MAX_INLINE_DATA = 48;
  private static final int QP_TYPE = 52;

  public IbvQpInitAttr(int type, long cq, int sends, int receives, int pieces, int inlineBytes) {
    super(SIZE);
    bytes
        .putLong(SEND_CQ, cq)
        .putLong(RECV_CQ, cq)
        .putInt(CAP__MAX_SEND_WR, sends)
        .putInt(CAP__MAX_RECV_WR, receives)
        .putInt(CAP__MAX_SEND_SGE, pieces)
        .putInt(CAP__MAX_RECV_SGE, 1)
        .putInt(CAP__MAX_INLINE_DATA, inlineBytes)
        .putInt(QP_TYPE, type);
  }

  public int inlineBytes() {
    return bytes.getInt(CAP__MAX_INLINE_DATA);
  }
}
