package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;

/**
 * The shared memory of one link: two rings, the first written by the connector.
 *
 * <p>A ring starts with two words, each far enough from all else that no cache line is fought over:
 * the position up to which its reader is done, and what its reader sleeps for. Records follow, each
 * on a cache line's boundary: a 64-bit length, then a packet. A length of 0 means that nothing is
 * there yet, and {@link #WRAP} that the next record is at the start.
 */
final class RingLayout {
  static final int CAPACITY = 256 << 10;
  static final int LINE = 64;
  static final int PREFIX = Long.BYTES;
  static final int MAX_PACKET = (32 << 10) - PREFIX;
  static final long WRAP = -1;

  static final int READ_POSITION = 0;
  static final int SLEEP_STATE = 128;
  static final int RECORDS = 4096;

  /** The size of one ring. */
  static final int SIZE = RECORDS + CAPACITY;

  private RingLayout() {}

  /** Returns where a position lies in a ring's buffer. */
  static int index(long position) {
    return RECORDS + ((int) position & (CAPACITY - 1));
  }

  /** Returns how far it is from a position to the end of the ring. */
  static int toEnd(long position) {
    return SIZE - index(position);
  }

  /** Returns the room that a packet's record takes. */
  static int span(int length) {
    return (PREFIX + length + LINE - 1) & -LINE;
  }

  static PenstockException corrupt(String what) {
    return new PenstockException(
        Reason.PROTOCOL_ERROR, "the peer broke the protocol: its ring holds " + what);
  }
}
