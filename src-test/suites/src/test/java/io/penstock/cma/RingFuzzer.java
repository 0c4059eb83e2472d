package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.Packet;
import io.penstock.spi.os.Natives;
import java.nio.ByteBuffer;

/** Lets a peer scribble over the shared memory between this side's reads and writes. */
public final class RingFuzzer {
  /** Room for one step of growth. */
  private static final int RING = 2 * RingLayout.SMALL;

  private static final ByteBuffer MEMORY = Natives.scratch(2 * RING);
  private static final byte[] ZEROS = new byte[2 * RING];

  private RingFuzzer() {}

  /** Jazzer's entry point. */
  public static void fuzzerTestOneInput(byte[] input) {
    Rings rings =
        new Rings(
            MEMORY.put(0, ZEROS),
            false,
            (writer, packets, answers) ->
                writer.endLapsAt(packets % 2 == 0 ? RING : RingLayout.SMALL));
    Packet packet = new Packet();
    PacketEvents events = (buffer, offset, length) -> checkInside(buffer, offset, length);
    try {
      for (ByteBuffer steps = ByteBuffer.wrap(input); steps.remaining() >= 11; ) {
        int action = steps.get() & 3;
        int line = Short.toUnsignedInt(steps.getShort()) % (RING / RingLayout.LINE);
        long value = steps.getLong();
        if (action < 2) {
          MEMORY.putLong(action * RING + line * RingLayout.LINE, value);
        } else if (action == 2) {
          rings.poll(events);
        } else if (rings.claim(8 + line * 3, packet)) {
          checkInside(packet.buffer(), packet.offset(), packet.capacity());
          rings.commit(packet.capacity());
        } else {
          rings.arm();
        }
        rings.mustRing();
      }
    } catch (PenstockException e) {
      if (e.reason() != Reason.PROTOCOL_ERROR) {
        throw e;
      }
    }
  }

  private static void checkInside(ByteBuffer ring, int offset, int length) {
    if (offset < RingLayout.RECORDS
        || length <= 0
        || length > RingLayout.MAX_PACKET
        || offset + length > ring.capacity()) {
      throw new AssertionError(length + " bytes at " + offset + " lie outside the ring's records");
    }
  }
}
