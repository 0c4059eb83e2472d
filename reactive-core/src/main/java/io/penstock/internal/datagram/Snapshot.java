package io.penstock.internal.datagram;

import java.util.List;

/** A port's counters at one moment. The public API says what each means. */
public record Snapshot(
    long sent,
    long noResourceCount,
    int pendingDepth,
    long received,
    long dropped,
    long missing,
    long duplicates,
    long unauthenticated,
    long malformed,
    List<Sender> senders) {
  /** One sender's sequence. */
  public record Sender(
      String address, long first, long last, long received, long dropped, long missing) {}
}
