package io.penstock.verbs;

/** A message that came without a connection: a datagram, a multicast message or a signal. */
public interface Datagram {
  /** Returns the address of the port that sent it. Only a secret makes this trustworthy. */
  String sender();

  /** Returns its message id, from 0 to 255. */
  int id();

  /**
   * Returns its number. A sender counts from 0, across ids: for each destination or group, and once
   * for all its signals.
   */
  long sequence();

  /** Returns its bytes, which are the caller's. */
  byte[] message();
}
