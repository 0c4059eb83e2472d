package io.penstock.internal.datagram;

/** A message that waits for its subscriber. */
public final class Arrival {
  private final String sender;
  private final int id;
  private final long sequence;
  private final byte[] message;

  Arrival(String sender, int id, long sequence, byte[] message) {
    this.sender = sender;
    this.id = id;
    this.sequence = sequence;
    this.message = message;
  }

  public String sender() {
    return sender;
  }

  public int id() {
    return id;
  }

  public long sequence() {
    return sequence;
  }

  public byte[] message() {
    return message;
  }
}
