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
 *
 * <p>The writer alone decides where a lap ends, from {@link #SMALL} to {@link #SIZE}; memory beyond
 * is never touched. A position counts the bytes of all laps. However long they are, no more than
 * {@link #MAX_UNREAD} is unread, so a long lap delays no packet.
 */
final class RingLayout {

  static final int LINE = 64;
  static final int PREFIX = Long.BYTES;
  static final int MAX_PACKET = (32 << 10) - PREFIX;
  static final long WRAP = -1;

  static final int READ_POSITION = 0;
  static final int SLEEP_STATE = 128;

  /** From here to the records, the writer may put a packet together. The reader never looks. */
  static final int DRAFT = 1024;

  static final int RECORDS = 4096;

  /** Where the shortest lap ends. */
  static final int SMALL = 256 << 10;

  /** The size of one ring, and so where the longest lap ends. */
  static final int SIZE = 4 << 20;

  static final int MAX_UNREAD = SMALL - RECORDS;

  private RingLayout() {}

  /** Returns how far a {@link #WRAP} at an index moves the position. */
  static int wrapSpan(int index) {
    return Math.max(SMALL - index, LINE);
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
