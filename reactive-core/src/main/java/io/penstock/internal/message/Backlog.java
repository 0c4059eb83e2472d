package io.penstock.internal.message;

import io.penstock.internal.sys.Words;
import java.nio.ByteBuffer;

/** Messages that wait for demand, packed into one array. Credit bounds it to twice the window. */
final class Backlog {
  private static final ByteBuffer NONE = ByteBuffer.allocate(0);
  private static final int PREFIX = Integer.BYTES;

  /**
   * One array that an endpoint's backlogs pass among themselves, so that empty ones hold nothing.
   */
  static final class Spare {
    private ByteBuffer buffer = NONE;

    void drop() {
      buffer = NONE;
    }
  }

  private final Spare spare;
  private ByteBuffer buffer = NONE;

  // Whole messages lie from start to end; an unfinished one goes on to fill, and will reach
  // reserved.
  private int start;
  private int end;
  private int fill;
  private int reserved;

  Backlog(Spare spare) {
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
    Words.putInt(buffer, end, length);
    fill = end + PREFIX;
    reserved = fill + length;
  }

  /** Adds bytes to the unfinished message, and returns whether it is whole now. */
  boolean append(ByteBuffer from, int at, int count) {
    buffer.put(fill, from, at, count);
    fill += count;
    if (fill == reserved) {
      end = fill;
    }
    return fill == reserved;
  }

  private void makeRoom(int count) {
    if (buffer.capacity() - end >= count) {
      return;
    }
    int live = end - start;
    ByteBuffer target = buffer;
    if (live + count > buffer.capacity() / 2) {
      if (spare.buffer.capacity() >= live + count && spare.buffer.capacity() <= 1024L * count) {
        target = spare.buffer;
        spare.drop();
      } else {
        target = ByteBuffer.allocate(2 * live + count);
      }
    }
    target.put(0, buffer, start, live);
    buffer = target;
    start = 0;
    end = live;
  }

  ByteBuffer buffer() {
    return buffer;
  }

  /** Returns the length of the first message. */
  int length() {
    return Words.getInt(buffer, start);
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
    if (buffer.capacity() > spare.buffer.capacity()) {
      spare.buffer = buffer;
    }
    buffer = NONE;
    start = 0;
    end = 0;
    dropUnfinished();
  }
}
