package io.penstock.spi;

/** A kind of connection, found with {@link java.util.ServiceLoader}. */
public interface Transport {
  /** Returns the lower-case name. */
  String name();

  /** Returns its place in the default order of choice; lower is better. */
  int rank();

  /**
   * Returns whether its data either goes through the handshake's socket or never leaves the host. A
   * node with TLS uses no other transport.
   */
  default boolean isPrivateUnderTls() {
    return false;
  }

  /**
   * Prepares the transport for one node, on the thread that builds the node. It may block, and
   * loads whatever native code it will need.
   *
   * @throws io.penstock.PenstockException with cause and remedy, if it cannot work in this process
   */
  Domain open(TransportSettings settings);
}
