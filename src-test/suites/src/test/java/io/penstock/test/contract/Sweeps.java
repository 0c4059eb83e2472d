package io.penstock.test.contract;

import static io.penstock.test.harness.Scale.KIB;

import io.penstock.Capabilities;
import io.penstock.Region;
import io.penstock.Slice;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** The lengths and slices over which transfers are swept. */
final class Sweeps {
  private Sweeps() {}

  /** Returns lengths from 0 across the limit of each tier, and across any others given. */
  static List<Integer> lengths(Capabilities limits, int... others) {
    Set<Integer> lengths = new TreeSet<>(List.of(0, 1, 2 * limits.maxBcopy() + 3));
    IntStream.concat(
            IntStream.of(limits.maxShort(), limits.maxBcopy(), limits.maxZcopy()),
            IntStream.of(others))
        .forEach(
            limit -> {
              if (!Scale.SLOW) {
                Collections.addAll(lengths, limit - 1, limit, limit + 1, limit / 2);
              } else if (limit <= 64 * KIB) {
                Collections.addAll(lengths, limit, limit + 1);
              } else {
                lengths.add(limit + 1);
              }
            });
    if (!Scale.SLOW) {
      Collections.addAll(lengths, 2, 3, 7, 8, 9, 15, 16, 17, 4095, 4096, 4097);
    }
    return List.copyOf(lengths);
  }

  /** Returns the alignments to try with a length; a slow machine tries one, in rotation. */
  static List<Integer> shifts(int length) {
    List<Integer> all = List.of(0, 1, 3);
    return Scale.SLOW ? List.of(all.get(length % 3)) : all;
  }

  /** Cuts uneven slices, some empty, with gaps between them and in falling order of address. */
  static Slice[] scattered(Side side, int count, int longest) {
    Region region = side.allocate((long) count * (longest + 3));
    SplittableRandom random = new SplittableRandom(count);
    Slice[] slices = new Slice[count];
    for (int i = 0; i < count; i++) {
      int length = i % 10 == 9 ? 0 : random.nextInt(1, longest + 1);
      slices[i] = region.slice((long) (count - 1 - i) * (longest + 3) + 1, length);
    }
    return slices;
  }

  static int size(Slice[] slices) {
    return Math.toIntExact(Arrays.stream(slices).mapToLong(Slice::size).sum());
  }

  static void write(Slice[] slices, byte[] data) {
    int at = 0;
    for (Slice slice : slices) {
      slice.put(0, data, at, (int) slice.size());
      at += (int) slice.size();
    }
  }

  static byte[] read(Slice[] slices) {
    ByteBuffer all = ByteBuffer.allocate(size(slices));
    Arrays.stream(slices).forEach(slice -> all.put(slice.toArray()));
    return all.array();
  }

  /** Returns the data with {@code shift} zeros before it and eight after. */
  static byte[] framed(int shift, byte[] data) {
    byte[] all = new byte[shift + data.length + 8];
    System.arraycopy(data, 0, all, shift, data.length);
    return all;
  }
}
