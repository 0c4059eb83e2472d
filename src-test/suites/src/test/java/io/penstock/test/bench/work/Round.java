package io.penstock.test.bench.work;

/**
 * One timed piece of work.
 *
 * @param first the number of its first message, from which all of its content follows
 * @param count how many messages or operations it has
 */
public record Round(long first, long count) {
  long end() {
    return first + count;
  }
}
