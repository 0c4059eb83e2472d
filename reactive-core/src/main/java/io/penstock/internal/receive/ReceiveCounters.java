package io.penstock.internal.receive;

import io.penstock.Kind;
import io.penstock.Tier;
import io.penstock.internal.send.TrafficCounters;

/** Counts the messages that arrive, each in its tier. */
final class ReceiveCounters {
  private static final int SHORT = TrafficCounters.cell(Kind.RECEIVE, Tier.SHORT);
  private static final int BCOPY = TrafficCounters.cell(Kind.RECEIVE, Tier.BCOPY);
  private static final int ZCOPY = TrafficCounters.cell(Kind.RECEIVE, Tier.ZCOPY);

  private final TrafficCounters counters;
  private final int maxShort;

  ReceiveCounters(TrafficCounters counters, int maxShort) {
    this.counters = counters;
    this.maxShort = maxShort;
  }

  /** Counts messages that came on credit, in the tier of the longest. */
  void count(int messages, int bytes, int longest) {
    counters.count(longest <= maxShort ? SHORT : BCOPY, messages, bytes);
  }

  void countLarge(int length, boolean inPlace) {
    counters.count(inPlace ? ZCOPY : BCOPY, length);
  }
}
