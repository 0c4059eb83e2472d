package io.penstock.internal.datagram;

import io.penstock.internal.net.Addresses;
import java.net.InetSocketAddress;

/** A signal to be sent. */
public final class Signal {
  final InetSocketAddress peer;
  private final int id;
  private final byte[] message;

  Signal(InetSocketAddress peer, int id, byte[] message) {
    this.peer = peer;
    this.id = id;
    this.message = message;
  }

  public String destination() {
    return Addresses.format(peer);
  }

  public int id() {
    return id;
  }

  public byte[] message() {
    return message;
  }
}
