package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Sockaddr;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A request to join a multicast group. */
@Layout("rdma_cm_join_mc_attr_ex")
public final class RdmaJoinAttr extends Block {
  private static final int SIZE = 16;
  private static final int COMP_MASK = 0;
  private static final int JOIN_FLAGS = 4;
  private static final int ADDR = 8;

  private static final int RDMA_CM_JOIN_MC_ATTR_ADDRESS = 1;
  private static final int RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS = 2;
  private static final int RDMA_MC_JOIN_FLAG_FULLMEMBER = 0;
  private static final int RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER = 1;

  public RdmaJoinAttr(InetAddress group, boolean receives) {
    super(SIZE + Sockaddr.SIZE);
    Sockaddr.write(new InetSocketAddress(group, 0), bytes, SIZE);
    bytes
        .putInt(COMP_MASK, RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS)
        .putInt(
            JOIN_FLAGS,
            receives ? RDMA_MC_JOIN_FLAG_FULLMEMBER : RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER)
        .putLong(ADDR, groupAddress());
  }

  /** Returns where the group's {@code sockaddr} lies. */
  public long groupAddress() {
    return address() + SIZE;
  }
}
