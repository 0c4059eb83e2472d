package io.penstock.verbs.internal.datagram;

/** A port's totals, which belong to its progress thread. */
final class PortCounters {
  long sent;
  long received;
  long dropped;
  long missing;
  long duplicates;
  long unauthenticated;
  long malformed;
  long oversized;
  long rejoins;
}
