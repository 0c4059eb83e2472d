package io.penstock.bench.work;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The arrays of a round, and their checks. An array must not change while it is sent, so a sender
 * goes round several prepared ones: about 1 MiB of them, from 2 to 256.
 */
final class Payloads {
  private static final int MOST_DISTINCT = 256;
  private static final int SAMPLE_INTERVAL = 4096;
  private static final VarHandle WORD =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private byte[][] arrays = {};

  /** Returns how many different arrays a round has, which is a power of two. */
  static int distinct(Shape shape) {
    int wanted = Math.max(Math.max(2, shape.atOnce()), Content.LARGE / shape.size());
    return Integer.highestOneBit(Math.min(MOST_DISTINCT, wanted));
  }

  /** Writes the content of a round. The first array has the round's first number, and so on. */
  void prepare(Round round) {
    Shape shape = round.shape();
    if (arrays.length != distinct(shape) || arrays[0].length != shape.size()) {
      arrays = new byte[distinct(shape)][shape.size()];
    }
    for (int i = 0; i < arrays.length; i++) {
      fill(arrays[i], round.first() + i);
    }
  }

  byte[][] arrays() {
    return arrays;
  }

  private static void fill(byte[] array, long number) {
    for (int at = 0; at < array.length; at += Long.BYTES) {
      WORD.set(array, at, Content.word(number, at));
    }
  }

  /**
   * Returns an array's number, or {@link Content#DAMAGED}. It looks at the length, the first eight
   * words, one word in each 4 KiB, and the last word.
   */
  static long read(byte[] array, int size) {
    if (array.length != size) {
      return Content.DAMAGED;
    }
    long number = (long) WORD.get(array, 0);
    long difference = difference(array, number, size - Long.BYTES);
    for (int at = Long.BYTES; at < Content.SMALL; at += Long.BYTES) {
      difference |= difference(array, number, at);
    }
    for (int at = SAMPLE_INTERVAL; at < size; at += SAMPLE_INTERVAL) {
      difference |= difference(array, number, at);
    }
    return difference == 0 ? number : Content.DAMAGED;
  }

  /** Throws unless every word of an array follows from its first. */
  static void verify(byte[] array) {
    for (int at = 0; at < array.length; at += Long.BYTES) {
      if (difference(array, (long) WORD.get(array, 0), at) != 0) {
        throw new IllegalStateException("wrong content at offset " + at);
      }
    }
  }

  private static long difference(byte[] array, long number, int at) {
    return (long) WORD.get(array, at) ^ Content.word(number, at);
  }
}
