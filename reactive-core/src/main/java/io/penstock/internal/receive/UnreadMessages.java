package io.penstock.internal.receive;

import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;

/** Messages that wait for demand, packed into one array. Credit bounds it to twice the window. */
final class UnreadMessages {
  private static final byte[] NONE = new byte[0];
  private static final int PREFIX = Integer.BYTES;

  /**
   * One array that an endpoint's backlogs pass among themselves, so that empty ones hold nothing.
   */
  static final class Spare {
    private byte[] array = NONE;

    void drop() {
      array = NONE;
    }
  }

  private final Spare spare;
  private byte[] array = NONE;

  // Whole messages lie from start to end; an unfinished one goes on to fill, and will reach
  // reserved.
  private int start;
  private int end;
  private int fill;
  private int reserved;

  UnreadMessages(Spare spare) {
    this.spare = spare;
  }

  boolean isEmpty() {
    return start == end;
  }

  /** Returns how many bytes the unfinished message lacks. */
  int missing() {
    return reserved - fill;
  }

  void begin(int length) {
    makeRoom(PREFIX + length);
    Words.putInt(array, end, length);
    fill = end + PREFIX;
    reserved = fill + length;
  }

  /** Adds bytes to the unfinished message, and returns whether it is whole now. */
  boolean append(ByteBuffer from, int at, int count) {
    from.get(at, array, fill, count);
    fill += count;
    if (fill == reserved) {
      end = fill;
    }
    return fill == reserved;
  }

  void add(byte[] from, int at, int length) {
    begin(length);
    System.arraycopy(from, at, array, fill, length);
    fill = reserved;
    end = reserved;
  }

  private void makeRoom(int count) {
    if (array.length - end >= count) {
      return;
    }
    int live = end - start;
    byte[] target = array;
    if (live + count > array.length / 2) {
      if (spare.array.length >= live + count && spare.array.length <= 1024L * count) {
        target = spare.array;
        spare.drop();
      } else {
        target = new byte[2 * live + count];
      }
    }
    System.arraycopy(array, start, target, 0, live);
    array = target;
    start = 0;
    end = live;
  }

  byte[] array() {
    return array;
  }

  /** Returns the length of the first message. */
  int length() {
    return Words.getInt(array, start);
  }

  /** Removes the first message, and returns where it lies until the next one is added. */
  int remove() {
    int at = start + PREFIX;
    start = at + length();
    return at;
  }

  /** Gives the array away if nothing is in it. */
  void trim() {
    if (start == reserved) {
      clear();
    }
  }

  void dropUnfinished() {
    fill = end;
    reserved = end;
  }

  void clear() {
    if (array.length > spare.array.length) {
      spare.array = array;
    }
    array = NONE;
    start = 0;
    end = 0;
    dropUnfinished();
  }
}
