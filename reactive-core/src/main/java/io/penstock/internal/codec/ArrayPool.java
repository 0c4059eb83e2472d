package io.penstock.internal.codec;

import io.penstock.internal.memory.HeapArrays;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Reuses the arrays that hold long messages while they wait to be sent, arrive in parts, or are on
 * loan. It holds them weakly, so they take no room that anything else needs, and no budget has to
 * count them. Thread-safe.
 */
public final class ArrayPool {
  /** A shorter array costs less to allocate than to look for. */
  public static final int MIN_LENGTH = 8 << 10;

  private static final int MAX_ARRAYS = 256;

  /** The arrays, the one that came back last first. */
  private @Nullable WeakReference<ArrayDeque<byte[]>> free;

  /**
   * Returns the length to allocate: up to a sixteenth more, so that values of about one size can
   * share arrays.
   */
  private static int capacityFor(int length) {
    int unit = Integer.highestOneBit(length) / 16;
    return length < MIN_LENGTH || length > 1 << 30 ? length : (length + unit - 1) & -unit;
  }

  /** Returns an array of this length or up to a quarter more, with any contents, or throws. */
  public byte[] take(int length) {
    byte[] used = length < MIN_LENGTH ? null : poll(length);
    return used != null ? used : HeapArrays.allocate(capacityFor(length));
  }

  private synchronized byte @Nullable [] poll(int length) {
    for (Iterator<byte[]> arrays = arrays().iterator(); arrays.hasNext(); ) {
      byte[] array = arrays.next();
      if (array.length >= length && array.length - length <= length / 4) {
        arrays.remove();
        return array;
      }
    }
    return null;
  }

  /** Takes an array that nothing else refers to. */
  public void giveBack(byte[] array) {
    if (array.length >= MIN_LENGTH) {
      add(array);
    }
  }

  private synchronized void add(byte[] array) {
    ArrayDeque<byte[]> arrays = arrays();
    if (arrays.size() == MAX_ARRAYS) {
      arrays.removeLast();
    }
    arrays.addFirst(array);
  }

  private ArrayDeque<byte[]> arrays() {
    ArrayDeque<byte[]> arrays = free == null ? null : free.get();
    if (arrays == null) {
      arrays = new ArrayDeque<>(0);
      free = new WeakReference<>(arrays);
    }
    return arrays;
  }
}
