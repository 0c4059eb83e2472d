package io.penstock.verbs.internal.datagram;

import io.penstock.verbs.Datagram;

/** A message that waits for its subscriber. */
final class DefaultDatagram implements Datagram {
  private final String sender;
  private final int id;
  private final long sequence;
  private final byte[] message;

  DefaultDatagram(String sender, int id, long sequence, byte[] message) {
    this.sender = sender;
    this.id = id;
    this.sequence = sequence;
    this.message = message;
  }

  @Override
  public String sender() {
    return sender;
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public long sequence() {
    return sequence;
  }

  @Override
  public byte[] message() {
    return message;
  }

  @Override
  public String toString() {
    return "Datagram[%d from %s, id %d, %d bytes]".formatted(sequence, sender, id, message.length);
  }
}
