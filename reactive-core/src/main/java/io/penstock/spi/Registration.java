package io.penstock.spi;

/** Memory that a device knows. */
public interface Registration {
  /** Returns the key for local pieces. */
  int localKey();

  /** Returns the key that a peer needs. */
  int remoteKey();

  /** Deregisters, once, on any thread, perhaps after the domain has closed. */
  void close();
}
