package io.penstock.internal.memory;

import io.penstock.MutableBytes;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import org.jspecify.annotations.Nullable;

/** Bytes that are valid for one call, on one thread. */
abstract class Loan implements MutableBytes {
  private static final int OVER = -1;

  private int start;
  private int size = OVER;
  private @Nullable Thread borrower;

  final void begin(int at, int length) {
    // Storing a reference costs a collector barrier, and this one rarely changes.
    if (borrower != Thread.currentThread()) {
      borrower = Thread.currentThread();
    }
    start = at;
    size = length;
  }

  final void end() {
    size = OVER;
  }

  final boolean isRunning() {
    return size != OVER;
  }

  /** Checks an access, and returns its index in what is lent. */
  final int locate(long at, int count) {
    int offset = (int) at;
    if (offset != at || offset < 0 || offset > size - count || borrower != Thread.currentThread()) {
      throw misuse(at, count);
    }
    return start + offset;
  }

  private RuntimeException misuse(long at, int count) {
    if (size == OVER || borrower != Thread.currentThread()) {
      return new PenstockException(
          Reason.ILLEGAL_STATE,
          "these bytes were lent for one encoder or decoder call, which is over; copy what you need within it");
    }
    return new IndexOutOfBoundsException(
        count + " bytes at " + at + " lie outside the " + size + " that were lent");
  }

  @Override
  public final long size() {
    locate(0, 0);
    return size;
  }
}
