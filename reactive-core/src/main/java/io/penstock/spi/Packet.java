package io.penstock.spi;

import java.nio.ByteBuffer;

/** Room that a {@link Link} lends for one outgoing packet. Core reuses the holder. */
public final class Packet {
  private ByteBuffer buffer = ByteBuffer.allocate(0);
  private int offset;
  private int capacity;

  /** Creates an empty holder. */
  public Packet() {}

  /** Names the room. Core uses absolute accesses only, which must lie within the buffer's limit. */
  @SuppressWarnings("ReferenceEquality")
  public void set(ByteBuffer buffer, int offset, int capacity) {
    // Storing a reference costs a collector barrier, and this one rarely changes.
    if (this.buffer != buffer) {
      this.buffer = buffer;
    }
    this.offset = offset;
    this.capacity = capacity;
  }

  /** Returns the buffer that holds the room. */
  public ByteBuffer buffer() {
    return buffer;
  }

  /** Returns where the room starts. */
  public int offset() {
    return offset;
  }

  /** Returns how long the room is. */
  public int capacity() {
    return capacity;
  }
}
