package io.penstock.verbs.internal.datagram;

import io.penstock.verbs.DatagramStats;
import java.util.BitSet;

/** What a receiver has seen of one sender's sequence, number by number for the latest of them. */
final class SequenceTracker {
  /** How many of the latest numbers are remembered; a power of two. */
  static final int HISTORY = 4096;

  /** What is known of a number. */
  enum Verdict {
    NEW,
    RECEIVED,
    DROPPED,
    /** It is older than the history. */
    UNKNOWN
  }

  final String sender;
  private final BitSet seen = new BitSet(HISTORY);
  private final BitSet refused = new BitSet(HISTORY);
  private long first;
  private long last;
  private long received;
  private long dropped;

  /** Starts a sequence with the number that is recorded next. */
  SequenceTracker(String sender, long number) {
    this.sender = sender;
    first = number;
    last = number - 1;
  }

  Verdict lookUp(long number) {
    if (number > last) {
      return Verdict.NEW;
    }
    if (number <= last - HISTORY) {
      return Verdict.UNKNOWN;
    }
    if (!seen.get(slot(number))) {
      return Verdict.NEW;
    }
    return refused.get(slot(number)) ? Verdict.DROPPED : Verdict.RECEIVED;
  }

  /** Records a new number as received or as dropped. */
  void record(long number, boolean hadRoom) {
    // The bits are a ring: those of the skipped numbers still describe older ones.
    if (number - last >= HISTORY) {
      seen.clear();
    } else {
      for (long skipped = last + 1; skipped < number; skipped++) {
        seen.clear(slot(skipped));
      }
    }
    seen.set(slot(number));
    refused.set(slot(number), !hadRoom);
    first = Math.min(first, number);
    last = Math.max(last, number);
    if (hadRoom) {
      received++;
    } else {
      dropped++;
    }
  }

  /** Returns how many numbers between the first and the last have not come. */
  long missing() {
    return last - first + 1 - received - dropped;
  }

  DatagramStats.Sender snapshot() {
    return new DefaultDatagramStats.SenderStats(sender, first, last, received, dropped, missing());
  }

  private static int slot(long number) {
    return (int) number & (HISTORY - 1);
  }
}
