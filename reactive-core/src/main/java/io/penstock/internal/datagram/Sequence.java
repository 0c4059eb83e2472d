package io.penstock.internal.datagram;

import java.util.BitSet;

/** What a receiver has seen of one sender's sequence, number by number for the latest of them. */
final class Sequence {
  static final int WINDOW = 4096;

  /** What is known of a number. */
  enum Verdict {
    NEW,
    RECEIVED,
    DROPPED,
    /** It lies before the window. */
    UNKNOWN
  }

  final String sender;
  private final BitSet seen = new BitSet(WINDOW);
  private final BitSet refused = new BitSet(WINDOW);
  private long first;
  private long last;
  private long received;
  private long dropped;

  /** Starts a sequence with the number that is recorded next. */
  Sequence(String sender, long number) {
    this.sender = sender;
    first = number;
    last = number - 1;
  }

  Verdict lookUp(long number) {
    if (number > last) {
      return Verdict.NEW;
    }
    if (number <= last - WINDOW) {
      return Verdict.UNKNOWN;
    }
    if (!seen.get(slot(number))) {
      return Verdict.NEW;
    }
    return refused.get(slot(number)) ? Verdict.DROPPED : Verdict.RECEIVED;
  }

  /** Records a new number as received or as dropped. */
  void record(long number, boolean hadRoom) {
    if (number - last >= WINDOW) {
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

  Snapshot.Sender snapshot() {
    return new Snapshot.Sender(sender, first, last, received, dropped, missing());
  }

  private static int slot(long number) {
    return (int) number & (WINDOW - 1);
  }
}
