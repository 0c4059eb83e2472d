package io.penstock.verbs.internal.abi;

/** An array of work completions. Of a failed one, only the id and the failure are defined. */
@Layout("ibv_wc")
public final class IbvWc extends Block {
  private static final int SIZE = 48;
  private static final int WR_ID = 0;
  private static final int STATUS = 8;
  private static final int VENDOR_ERR = 16;
  private static final int BYTE_LEN = 20;

  private enum Outcome {
    IBV_WC_SUCCESS,
    IBV_WC_LOC_LEN_ERR,
    IBV_WC_LOC_QP_OP_ERR,
    IBV_WC_LOC_EEC_OP_ERR,
    IBV_WC_LOC_PROT_ERR,
    IBV_WC_WR_FLUSH_ERR,
    IBV_WC_MW_BIND_ERR,
    IBV_WC_BAD_RESP_ERR,
    IBV_WC_LOC_ACCESS_ERR,
    IBV_WC_REM_INV_REQ_ERR,
    IBV_WC_REM_ACCESS_ERR,
    IBV_WC_REM_OP_ERR,
    IBV_WC_RETRY_EXC_ERR,
    IBV_WC_RNR_RETRY_EXC_ERR,
    IBV_WC_LOC_RDD_VIOL_ERR,
    IBV_WC_REM_INV_RD_REQ_ERR,
    IBV_WC_REM_ABORT_ERR,
    IBV_WC_INV_EECN_ERR,
    IBV_WC_INV_EEC_STATE_ERR,
    IBV_WC_FATAL_ERR,
    IBV_WC_RESP_TIMEOUT_ERR,
    IBV_WC_GENERAL_ERR
  }

  public IbvWc(int count) {
    super(count * SIZE);
  }

  public long id(int index) {
    return bytes.getLong(index * SIZE + WR_ID);
  }

  public int length(int index) {
    return bytes.getInt(index * SIZE + BYTE_LEN);
  }

  public boolean succeeded(int index) {
    return status(index) == Outcome.IBV_WC_SUCCESS.ordinal();
  }

  /** Returns whether the request only fell victim to an earlier failure. */
  public boolean wasFlushed(int index) {
    return status(index) == Outcome.IBV_WC_WR_FLUSH_ERR.ordinal();
  }

  public boolean overflowed(int index) {
    return status(index) == Outcome.IBV_WC_LOC_LEN_ERR.ordinal();
  }

  public boolean wentUnanswered(int index) {
    return status(index) == Outcome.IBV_WC_RETRY_EXC_ERR.ordinal();
  }

  /** Returns the status by name, with the vendor's code if there is one. */
  public String failure(int index) {
    int vendor = bytes.getInt(index * SIZE + VENDOR_ERR);
    return Names.of(Outcome.values(), status(index))
        + (vendor == 0 ? "" : " (vendor code 0x" + Integer.toHexString(vendor) + ")");
  }

  private int status(int index) {
    return bytes.getInt(index * SIZE + STATUS);
  }
}
