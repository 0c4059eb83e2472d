package io.penstock.verbs.internal.abi;

/** An array of scatter/gather entries. */
@Layout("ibv_sge")
final class IbvSge extends Block {
  private static final int SIZE = 16;
  private static final int ADDR = 0;
  private static final int LENGTH = 8;
  private static final int LKEY = 12;

  IbvSge(int count) {
    super(count * SIZE);
  }

  long address(int index) {
    return address() + (long) index * SIZE;
  }

  void set(int index, long address, int length, int localKey) {
    int at = index * SIZE;
    bytes.putLong(at + ADDR, address).putInt(at + LENGTH, length).putInt(at + LKEY, localKey);
  }
}
