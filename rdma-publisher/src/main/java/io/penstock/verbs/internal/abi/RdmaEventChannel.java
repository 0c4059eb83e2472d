package io.penstock.verbs.internal.abi;

/** Where the connection manager's events arrive. */
@Layout("rdma_event_channel")
public final class RdmaEventChannel {
  private static final int FD = 0;

  private RdmaEventChannel() {}

  public static int descriptor(long channel) {
    return Block.intAt(channel + FD);
  }
}
