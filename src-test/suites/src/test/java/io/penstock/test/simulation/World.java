package io.penstock.test.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** What the two sides of one run share: the dice, the clock, and the faults found. */
final class World {
  final Random random;
  final List<String> faults = new ArrayList<>();
  final List<Probe<?>> probes = new ArrayList<>();
  final List<Source<?>> sources = new ArrayList<>();
  long nanos;

  /** The side whose loop is running, or null while the run acts as another thread. */
  Side running;

  /** Whether something has happened that may fail work or lose messages. */
  boolean disturbed;

  World(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int odds) {
    return odds > 0 && below(odds) == 0;
  }

  int pick(int... choices) {
    return choices[below(choices.length)];
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** Records a fault. Throwing would not do: the library catches what its callbacks throw. */
  void expect(boolean holds, String what) {
    if (!holds) {
      faults.add(what);
    }
  }

  /** Returns bytes that depend on a number alone. */
  static byte[] pattern(int number, int length) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) (number * 31 + i * 7 + (i >> 8) + 1);
    }
    return bytes;
  }
}
