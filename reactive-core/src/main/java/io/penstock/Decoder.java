package io.penstock;

/**
 * Reads a value from bytes, on the progress thread, just before the value is emitted.
 *
 * @param <T> the type of the values
 */
@FunctionalInterface
public interface Decoder<T> {
  /**
   * Returns a decoder of UTF-8 text. It throws if the bytes are not valid UTF-8, and replaces
   * nothing.
   */
  static Decoder<String> utf8() {
    return io.penstock.internal.codec.Utf8Codec.DECODER;
  }

  /** Returns the value, never null. The bytes are valid only during this call. */
  T decode(Bytes borrowed);
}
