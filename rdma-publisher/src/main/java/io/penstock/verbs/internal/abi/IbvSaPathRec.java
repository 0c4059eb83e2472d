package io.penstock.verbs.internal.abi;

import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;

/** A copy of a resolved route. */
@Layout("ibv_sa_path_rec")
public final class IbvSaPathRec extends Block {
  private static final int SIZE = 64;
  private static final int DGID = 0;
  private static final int RAW_TRAFFIC = 36;
  private static final int FLOW_LABEL = 40;
  private static final int HOP_LIMIT = 44;
  private static final int TRAFFIC_CLASS = 45;
  private static final int REVERSIBLE = 48;
  private static final int PKEY = 54;
  private static final int SL = 56;
  private static final int MTU_SELECTOR = 57;
  private static final int MTU = 58;
  private static final int RATE_SELECTOR = 59;
  private static final int RATE = 60;
  private static final int PACKET_LIFE_TIME_SELECTOR = 61;
  private static final int PACKET_LIFE_TIME = 62;

  IbvSaPathRec(long source) {
    super(SIZE);
    bytes.put(0, Natives.view(source, SIZE), 0, SIZE);
  }

  public int mtuBytes() {
    return IbvPortAttr.bytesOfMtu(bytes.get(MTU));
  }

  /**
   * Writes the route as a subnet manager sends it, an {@code ibv_path_record}, from its GIDs on.
   */
  void pack(ByteBuffer bigEndian) {
    // Both GIDs and both LIDs come first, and are big-endian here too.
    bigEndian
        .put(bytes.slice(DGID, RAW_TRAFFIC - DGID))
        .putInt(Integer.reverseBytes(bytes.getInt(FLOW_LABEL)) << 8 | (bytes.get(HOP_LIMIT) & 0xFF))
        .put(bytes.get(TRAFFIC_CLASS))
        .put((byte) (bytes.getInt(REVERSIBLE) << 7 | 1))
        .put(bytes.slice(PKEY, Short.BYTES))
        .putShort(bytes.get(SL))
        .put(selected(MTU_SELECTOR, MTU))
        .put(selected(RATE_SELECTOR, RATE))
        .put(selected(PACKET_LIFE_TIME_SELECTOR, PACKET_LIFE_TIME));
  }

  private byte selected(int selector, int value) {
    return (byte) (bytes.get(selector) << 6 | bytes.get(value));
  }
}
