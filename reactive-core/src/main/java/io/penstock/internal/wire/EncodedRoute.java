package io.penstock.internal.wire;

import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * A route as a {@link Frame#CALL} has it: a length byte and the UTF-8, padded with zeros to whole
 * words. As a key, it finds a handler without making a string.
 */
public final class EncodedRoute {
  /** The most bytes of a route. */
  public static final int MAX_LENGTH = 255;

  private long[] words;
  private int count;

  private EncodedRoute(long[] words) {
    this.words = words;
    count = words.length;
  }

  /** Encodes a route of at most {@link #MAX_LENGTH} bytes. */
  public static EncodedRoute of(byte[] utf8) {
    ByteBuffer bytes =
        ByteBuffer.allocate(wordsOf(utf8.length) * Frame.WORD).order(ByteOrder.LITTLE_ENDIAN);
    bytes.put(0, (byte) utf8.length).put(1, utf8);
    long[] words = new long[wordsOf(utf8.length)];
    bytes.asLongBuffer().get(words);
    return new EncodedRoute(words);
  }

  /** Returns one to {@link #read} into, again and again. */
  public static EncodedRoute reusable() {
    return new EncodedRoute(new long[1]);
  }

  private static int wordsOf(int length) {
    return length / Frame.WORD + 1;
  }

  /** Copies a frame's route, so that the peer cannot change it afterwards. */
  void read(Frame frame, int first) {
    long start = frame.word(first);
    count = wordsOf((int) start & 0xFF);
    if (count > words.length) {
      words = new long[count];
    }
    words[0] = start;
    for (int i = 1; i < count; i++) {
      words[i] = frame.word(first + i);
    }
  }

  /** Returns how many words it takes. */
  public int words() {
    return count;
  }

  void write(ByteBuffer packet, int at) {
    for (int i = 0; i < count; i++) {
      Words.putLong(packet, at + i * Frame.WORD, words[i]);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof EncodedRoute route) || route.count != count) {
      return false;
    }
    long difference = 0;
    for (int i = 0; i < count; i++) {
      difference |= words[i] ^ route.words[i];
    }
    return difference == 0;
  }

  @Override
  public int hashCode() {
    long hash = 0;
    for (int i = 0; i < count; i++) {
      hash = 31 * hash + words[i];
    }
    return Long.hashCode(hash);
  }

  /** Returns the route's text. */
  @Override
  public String toString() {
    byte[] bytes = new byte[count * Frame.WORD];
    write(ByteBuffer.wrap(bytes), 0);
    return new String(bytes, 1, Byte.toUnsignedInt(bytes[0]), StandardCharsets.UTF_8);
  }
}
