package io.penstock.bench.work;

/**
 * Counts what arrives in a round, and remembers the first wrong message. One thread writes it
 * during the round; the round's own start and end order that against the thread that checks.
 */
final class Tally {
  private long first;
  private long end;
  private long count;
  private long firstWrong;

  void reset(Round round) {
    first = round.first();
    end = round.end();
    count = 0;
    firstWrong = -1;
  }

  /** Returns the number that is due. */
  long due() {
    return first + count;
  }

  /** Counts a message that must be the next in order. */
  void next(long number) {
    add(number == due());
  }

  /** Counts a message of the round that may come in any order. */
  void addAnyOf(long number) {
    add(number >= first && number < end);
  }

  void add(boolean correct) {
    if (!correct && firstWrong < 0) {
      firstWrong = count;
    }
    count++;
  }

  long count() {
    return count;
  }

  void verify(Round round) {
    if (firstWrong >= 0) {
      throw new IllegalStateException("wrong content or order at message " + firstWrong);
    }
    if (count != round.count()) {
      throw new IllegalStateException("wrong count: " + count + " in place of " + round.count());
    }
  }
}
