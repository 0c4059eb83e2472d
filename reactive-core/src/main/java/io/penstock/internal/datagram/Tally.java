package io.penstock.internal.datagram;

/** A port's totals, which belong to its progress thread. */
final class Tally {
  long sent;
  long received;
  long dropped;
  long missing;
  long duplicates;
  long unauthenticated;
  long malformed;
}
