package io.penstock.bench.work;

/**
 * One timed piece of work.
 *
 * @param first the number of its first message, from which all of its content follows
 * @param count how many messages or operations it has
 */
public record Round(long first, long count) {
  /** Stands for the round before the first. */
  public static final Round NONE = new Round(0, 0);

  long end() {
    return first + count;
  }
}
