package io.penstock.bench.work;

import java.util.Map;

/** One process's half of a workload. It uses no CPU between rounds. */
public interface Side extends AutoCloseable {
  /** Gets ready for a round, off the clock. */
  default void prepare(Round round) {}

  /**
   * On the client, does the timed work, and returns once the server has it all. A server needs this
   * only if it has no thread of its own to poll with.
   */
  default void run(Round round) {}

  /**
   * Checks what arrived, off the clock, and returns what only this side can measure.
   *
   * @throws IllegalStateException if the count or the content is wrong
   */
  Map<Metric, Double> check(Round round);

  @Override
  void close();

  /** The half that starts first. */
  interface Server extends Side {
    /** Returns what the client needs to connect. */
    String address();

    /** Waits for the client. */
    void accept();
  }
}
