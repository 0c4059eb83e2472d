package io.penstock.internal.wire;

/**
 * The body of {@link Frame#GRANT}: the ranges of a receiver's memory that a large message is to be
 * written to. A sender also keeps its place in them here.
 */
public final class GrantFrame {
  /** A longer scatter list is filled from parts instead. */
  public static final int MAX_RANGES = 64;

  private static final int SERIAL = 0;
  private static final int COUNT = 1;
  private static final int FIRST_RANGE = 2;

  // The words of one range.
  private static final int ADDRESS = 0;
  private static final int LENGTH = 1;
  private static final int KEY = 2;
  private static final int STRIDE = 3;

  private final long[] words;
  private int range = FIRST_RANGE;
  private long written;

  /** Creates a grant whose ranges are still to be set; without any, it asks for parts. */
  public GrantFrame(long serial, int ranges) {
    words = new long[FIRST_RANGE + ranges * STRIDE];
    words[SERIAL] = serial;
    words[COUNT] = ranges;
  }

  public static GrantFrame read(Frame frame) {
    GrantFrame grant =
        new GrantFrame(
            frame.word(SERIAL), (int) frame.word(COUNT, MAX_RANGES, "a count of granted ranges"));
    for (int i = FIRST_RANGE; i < grant.words.length; i++) {
      grant.words[i] = frame.word(i);
    }
    return grant;
  }

  public void setRange(int index, long address, int length, int key) {
    int at = FIRST_RANGE + index * STRIDE;
    words[at + ADDRESS] = address;
    words[at + LENGTH] = length;
    words[at + KEY] = key;
  }

  public void write(FrameWriter writer, int lane) {
    writer.control(Frame.GRANT, lane, words);
  }

  /** Returns the serial of the offer that this answers. */
  public long serial() {
    return words[SERIAL];
  }

  /** Returns whether the ranges, none of them empty, hold exactly this many bytes. */
  public boolean covers(long length) {
    long left = length;
    for (int at = FIRST_RANGE; at < words.length; at += STRIDE) {
      if (words[at + LENGTH] <= 0 || words[at + LENGTH] > left) {
        return false;
      }
      left -= words[at + LENGTH];
    }
    return left == 0;
  }

  public long address() {
    return words[range + ADDRESS] + written;
  }

  public int key() {
    return (int) words[range + KEY];
  }

  public long remainingInRange() {
    return words[range + LENGTH] - written;
  }

  public void advance(int count) {
    written += count;
    if (remainingInRange() == 0) {
      range += STRIDE;
      written = 0;
    }
  }
}
