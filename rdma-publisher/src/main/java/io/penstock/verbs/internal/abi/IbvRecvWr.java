package io.penstock.verbs.internal.abi;

/** An array of receive requests, each with one buffer. */
@Layout("ibv_recv_wr")
public final class IbvRecvWr extends Block {
  private static final int SIZE = 32;
  private static final int WR_ID = 0;
  private static final int NEXT = 8;
  private static final int SG_LIST = 16;
  private static final int NUM_SGE = 24;

  private final IbvSge pieces;

  public IbvRecvWr(int slots) {
    super(slots * SIZE);
    pieces = new IbvSge(slots);
  }

  public long address(int slot) {
    return address() + (long) slot * SIZE;
  }

  public void set(int slot, long id, long address, int length, int localKey) {
    pieces.set(slot, address, length, localKey);
    int at = slot * SIZE;
    bytes.putLong(at + WR_ID, id).putLong(at + SG_LIST, pieces.address(slot));
    bytes.putInt(at + NUM_SGE, 1);
  }

  public void chain(int slot, int nextSlot) {
    bytes.putLong(slot * SIZE + NEXT, address(nextSlot));
  }

  public void endChain(int slot) {
    bytes.putLong(slot * SIZE + NEXT, 0);
  }
}
