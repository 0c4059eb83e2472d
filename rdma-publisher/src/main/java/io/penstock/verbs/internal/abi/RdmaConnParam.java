package io.penstock.verbs.internal.abi;

/** What goes with a connection request or its acceptance. */
@Layout("rdma_conn_param")
public final class RdmaConnParam extends Block {
  private static final int SIZE = 24;
  private static final int PRIVATE_DATA = 0;
  private static final int PRIVATE_DATA_LEN = 8;
  private static final int RESPONDER_RESOURCES = 9;
  private static final int INITIATOR_DEPTH = 10;
  private static final int RETRY_COUNT = 12;
  private static final int RNR_RETRY_COUNT = 13;
  private static final int QP_NUM = 16;

  private RdmaConnParam(byte[] privateData) {
    super(SIZE + privateData.length);
    bytes.put(SIZE, privateData);
    bytes.putLong(PRIVATE_DATA, privateData.length == 0 ? 0 : address() + SIZE);
    bytes.put(PRIVATE_DATA_LEN, (byte) privateData.length);
  }

  /**
   * Returns parameters for a reliable connection: the most retries after a lost packet, and the
   * most that have an end after "receiver not ready". Credit rules that out, so those are a margin
   * for a card that is slow to see a posted receive.
   */
  public static RdmaConnParam reliable(byte[] privateData, int readDepth) {
    RdmaConnParam parameters = new RdmaConnParam(privateData);
    parameters.bytes.put(RESPONDER_RESOURCES, (byte) readDepth);
    parameters.bytes.put(INITIATOR_DEPTH, (byte) readDepth);
    parameters.bytes.put(RETRY_COUNT, (byte) 7);
    parameters.bytes.put(RNR_RETRY_COUNT, (byte) 6);
    return parameters;
  }

  /** Returns parameters for a SIDR request, or for a reply that names a queue pair. */
  public static RdmaConnParam sidr(byte[] privateData, int queuePair) {
    RdmaConnParam parameters = new RdmaConnParam(privateData);
    parameters.bytes.putInt(QP_NUM, queuePair);
    return parameters;
  }
}
