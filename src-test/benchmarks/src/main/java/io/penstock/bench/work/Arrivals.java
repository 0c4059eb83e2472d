package io.penstock.bench.work;

/**
 * Checks the arrays that one side receives in a round: each by samples as it arrives, and the last
 * in full afterwards. Threads share it as they do a {@link Tally}.
 */
final class Arrivals {
  private static final byte[] NONE = {};

  private final Tally tally = new Tally();
  private long first;
  private long count;
  private int size;
  private int mask;
  private byte[] last = NONE;

  void reset(Round round) {
    tally.reset(round);
    first = round.first();
    count = round.count();
    size = round.shape().size();
    mask = Payloads.distinct(round.shape()) - 1;
    last = NONE;
  }

  /** Counts an array that must be the next in order. */
  void next(byte[] array) {
    add(array, tally.count());
  }

  /** Counts an array that must be the one sent at an index of the round. */
  void add(byte[] array, long index) {
    tally.add(Payloads.read(array, size) == first + (index & mask));
    keepIfLast(array);
  }

  /** Counts an array of the round that may come in any order. */
  void addAny(byte[] array) {
    tally.addAnyOf(Payloads.read(array, size));
    keepIfLast(array);
  }

  private void keepIfLast(byte[] array) {
    if (tally.count() == count) {
      last = array;
    }
  }

  void verify(Round round) {
    tally.verify(round);
    Payloads.verify(last);
  }
}
