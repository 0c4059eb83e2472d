package io.penstock.internal.receive;

import io.penstock.internal.send.InFlightOperation;
import org.jspecify.annotations.Nullable;

/**
 * Arrays for messages that come in parts. An endpoint keeps one for reuse, for readers that only
 * borrow the bytes.
 */
final class AssemblyBuffers {
  private static final int MAX_KEPT = 512 << 10;

  private byte @Nullable [] kept;

  /**
   * Returns an array of at least this length, and of exactly this length if a reader is to keep it.
   */
  byte[] take(int length, boolean exact) {
    byte[] array = kept;
    if (exact || array == null || array.length < length || array.length > length + length / 4) {
      return InFlightOperation.newArray(length);
    }
    kept = null;
    return array;
  }

  void giveBack(byte[] array) {
    if (array.length <= MAX_KEPT) {
      kept = array;
    }
  }

  void trim() {
    kept = null;
  }
}
