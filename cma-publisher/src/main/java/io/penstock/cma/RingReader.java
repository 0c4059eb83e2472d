package io.penstock.cma;

import io.penstock.spi.LinkEvents;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;

/** The one reader of a ring. */
final class RingReader {
  /** How much one poll reads, so that credit and room go back while the writer still has some. */
  private static final int BYTES_PER_POLL = 32 << 10;

  static final int POLLS_PER_RING = RingLayout.CAPACITY / BYTES_PER_POLL;

  private final ByteBuffer ring;
  private long position;

  RingReader(ByteBuffer ring, long position) {
    this.ring = ring;
    this.position = position;
  }

  private long nextLength() {
    return Words.getAcquire(ring, RingLayout.index(position));
  }

  boolean isEmpty() {
    return nextLength() == 0;
  }

  /** Reports a batch of packets, frees their room, and returns how many records there were. */
  int poll(LinkEvents events) {
    // Each length is read once, then checked and used from the local: the peer could change it in
    // the ring between two reads.
    long start = position;
    int records = 0;
    for (long length;
        position - start < BYTES_PER_POLL && (length = nextLength()) != 0;
        records++) {
      if (length == RingLayout.WRAP) {
        position += RingLayout.toEnd(position);
      } else if (length < 0
          || length
              > Math.min(RingLayout.MAX_PACKET, RingLayout.toEnd(position) - RingLayout.PREFIX)) {
        throw RingLayout.corrupt("a packet with the impossible length " + length);
      } else {
        events.onPacket(ring, RingLayout.index(position) + RingLayout.PREFIX, (int) length);
        position += RingLayout.span((int) length);
      }
    }
    if (records > 0) {
      // Only after the last onPacket has returned: packets are read in place, and the writer may
      // overwrite everything before this position.
      Words.setRelease(ring, RingLayout.READ_POSITION, position);
    }
    return records;
  }
}
