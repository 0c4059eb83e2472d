package io.penstock.test.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.Bytes;
import io.penstock.Encoder;
import io.penstock.MutableBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import reactor.core.publisher.Flux;

/** Data in which any wrong, missing or misplaced byte shows. */
public final class Payloads {
  /** Eight-byte values. */
  public static final Encoder<Long> LONGS =
      new Encoder<>() {
        @Override
        public int size(Long value) {
          return Long.BYTES;
        }

        @Override
        public void encode(Long value, MutableBytes into) {
          into.putLong(0, value);
        }
      };

  /** Arrays, by way of an encoder. */
  public static final Encoder<byte[]> ARRAYS =
      new Encoder<>() {
        @Override
        public int size(byte[] value) {
          return value.length;
        }

        @Override
        public void encode(byte[] value, MutableBytes into) {
          into.put(0, value);
        }
      };

  private Payloads() {}

  public static byte[] pattern(long seed, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  /** Returns at least eight bytes: the number, then a pattern that depends on it and the length. */
  public static byte[] numbered(long number, int length) {
    byte[] bytes = pattern(number * 31 + length, length);
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putLong(number);
    return bytes;
  }

  /** Checks every byte of a {@link #numbered} message, and returns its number. */
  public static long numberOf(byte[] message) {
    long number = ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN).getLong();
    assertSame(message, numbered(number, message.length), "message " + number);
    return number;
  }

  /** Emits the numbers of the messages, and fails unless they are whole and count up from 0. */
  public static Flux<Long> inOrder(Flux<byte[]> messages) {
    return messages.index(
        (index, message) -> {
          long number = numberOf(message);
          if (number != index) {
            throw new AssertionError("message " + number + " came in place of " + index);
          }
          return number;
        });
  }

  /** Compares without printing megabytes. */
  public static void assertSame(byte[] actual, byte[] expected, String what) {
    int at = Arrays.mismatch(actual, expected);
    if (at >= 0) {
      throw new AssertionError(
          "%s: %d bytes differ from the expected %d at index %d"
              .formatted(what, actual.length, expected.length, at));
    }
  }

  /** Returns 0 to {@code count - 1}. */
  public static List<Long> range(long count) {
    return LongStream.range(0, count).boxed().toList();
  }

  public static long readLong(Bytes bytes) {
    return bytes.getLong(0);
  }

  public static byte[] utf8(String text) {
    return text.getBytes(UTF_8);
  }

  public static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
