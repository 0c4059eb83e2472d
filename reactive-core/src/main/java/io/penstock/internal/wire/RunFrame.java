package io.penstock.internal.wire;

import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;

/**
 * The body of {@link Frame#RUN}: a word with the number of messages and their common length, and
 * the messages without padding. If their lengths differ, a 16-bit length for each follows.
 *
 * <p>An instance is a reusable view of one that has arrived. It has its own copy of the lengths, so
 * the peer cannot change what has been checked.
 */
public final class RunFrame {
  /** The most messages of one run, which are delivered without a look at the clock. */
  public static final int MAX_COUNT = 256;

  static final int LENGTH = Character.BYTES;

  /** In place of the common length, says that there is none. */
  static final int MIXED = -1;

  static final byte[] NO_LENGTHS = {};

  /** Empty until a run has mixed lengths. */
  private byte[] lengths = NO_LENGTHS;

  private final Frame frame;
  private int count;
  private int common;
  private int bytes;
  private int longest;

  /** Creates a view of whichever run a frame views. */
  public RunFrame(Frame frame) {
    this.frame = frame;
  }

  /** Returns a table of lengths that holds those of any run. */
  static byte[] withRoom(byte[] table) {
    return table.length > 0 ? table : new byte[MAX_COUNT * LENGTH];
  }

  static long word(int count, int common) {
    return (long) common << Integer.SIZE | count;
  }

  /** Takes the frame's present run, or throws a violation. */
  public RunFrame read() {
    long word = frame.word(0);
    count = (int) word;
    common = (int) (word >> Integer.SIZE);
    if (count < 1 || count > MAX_COUNT || common < MIXED) {
      throw Frame.violation("a run of " + count + " messages with the length " + common);
    }
    bytes = frame.bytesLength(1) - (common == MIXED ? count * LENGTH : 0);
    longest = common;
    if (bytes < 0 || bytes != (common == MIXED ? readLengths() : (long) count * common)) {
      throw Frame.violation("a run whose lengths do not add up to its own");
    }
    return this;
  }

  /** Returns their sum. */
  private int readLengths() {
    lengths = withRoom(lengths);
    frame.buffer().get(start() + bytes, lengths, 0, count * LENGTH);
    int sum = 0;
    int most = 0;
    for (int i = 0; i < count; i++) {
      int length = Words.getChar(lengths, i * LENGTH);
      sum += length;
      most = Math.max(most, length);
    }
    longest = most;
    return sum;
  }

  public ByteBuffer packet() {
    return frame.buffer();
  }

  /** Returns where the first message lies in the packet. Each other follows the one before. */
  public int start() {
    return frame.bytesAt(1);
  }

  public int count() {
    return count;
  }

  public int length(int index) {
    return common != MIXED ? common : Words.getChar(lengths, index * LENGTH);
  }

  /** Returns the sum of the lengths. */
  public int bytes() {
    return bytes;
  }

  public int longest() {
    return longest;
  }
}
