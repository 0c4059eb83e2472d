package io.penstock.samples.cli;

import io.penstock.Bytes;
import io.penstock.MutableBytes;
import java.nio.charset.StandardCharsets;

/** What the two sides of a transfer tell each other, beside the file's bytes. */
record Note(Type type, long number, String text) {
  /** The order is the wire format. */
  enum Type {
    /** From the sender: the next slot holds this many bytes. */
    FILLED,
    /** From the receiver: the oldest slot is written out, and free. */
    FREED,
    /** From the sender: that was all, and this is its checksum. */
    END,
    /** From the receiver: the file is in place, with this checksum. */
    STORED,
    /** From either: it gives up, for the reason in the text. */
    FAILED
  }

  private static final int NUMBER_AT = 1;
  private static final int TEXT_AT = 9;
  private static final int MAX_TEXT_BYTES = 1024;

  Note(Type type, long number) {
    this(type, number, "");
  }

  byte[] encode() {
    byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
    int length = Math.min(utf8.length, MAX_TEXT_BYTES);
    byte[] message = new byte[TEXT_AT + length];
    MutableBytes into = MutableBytes.wrap(message);
    into.putByte(0, (byte) type.ordinal());
    into.putLong(NUMBER_AT, number);
    into.put(TEXT_AT, utf8, 0, length);
    return message;
  }

  static Note decode(Bytes bytes) {
    byte[] utf8 = new byte[(int) Math.min(bytes.size() - TEXT_AT, MAX_TEXT_BYTES)];
    bytes.get(TEXT_AT, utf8);
    return new Note(
        Type.values()[bytes.getByte(0)],
        bytes.getLong(NUMBER_AT),
        new String(utf8, StandardCharsets.UTF_8));
  }
}
