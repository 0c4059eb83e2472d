package io.penstock.internal.message;

import io.penstock.internal.transfer.Pieces;
import io.penstock.internal.wire.Frame;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The ranges of a receiver's memory that a large message is to be written to, and a place in them.
 */
final class Grant {
  /** A longer scatter list is filled from parts instead. */
  static final int MAX_RANGES = 64;

  private static final int FIRST = 2;
  private static final int STRIDE = 3;
  private static final int LENGTH = 1;
  private static final int KEY = 2;

  private final long[] words;
  private int range = FIRST;
  private long written;

  private Grant(long[] words) {
    this.words = words;
  }

  /** Returns the words of a grant; without ranges it asks for parts. */
  static long[] words(long serial, @Nullable Pieces ranges) {
    int count = ranges == null ? 0 : ranges.pieces();
    long[] words = new long[FIRST + count * STRIDE];
    words[0] = serial;
    words[1] = count;
    for (int i = 0; ranges != null && i < count; i++) {
      words[FIRST + i * STRIDE] = ranges.address(i);
      words[FIRST + i * STRIDE + LENGTH] = ranges.length(i);
      words[FIRST + i * STRIDE + KEY] = ranges.remoteKey(i);
    }
    return words;
  }

  static Grant read(Frame frame) {
    long[] words =
        new long[FIRST + (int) frame.word(1, MAX_RANGES, "a count of granted ranges") * STRIDE];
    Arrays.setAll(words, frame::word);
    return new Grant(words);
  }

  /** Returns whether the ranges, none of them empty, hold exactly this many bytes. */
  boolean covers(long length) {
    long left = length;
    for (int at = FIRST; at < words.length; at += STRIDE) {
      if (words[at + LENGTH] <= 0 || words[at + LENGTH] > left) {
        return false;
      }
      left -= words[at + LENGTH];
    }
    return left == 0;
  }

  long address() {
    return words[range] + written;
  }

  int key() {
    return (int) words[range + KEY];
  }

  /** Returns how many bytes are left in the current range. */
  long run() {
    return words[range + LENGTH] - written;
  }

  void advance(int count) {
    written += count;
    if (run() == 0) {
      range += STRIDE;
      written = 0;
    }
  }
}
