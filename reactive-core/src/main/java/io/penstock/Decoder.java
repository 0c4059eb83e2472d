package io.penstock;

/**
 * Reads a value from bytes, on the progress thread, just before the value is emitted.
 *
 * @param <T> the type of the values
 */
@FunctionalInterface
public interface Decoder<T> {
  /** Returns the value, never null. The bytes are valid only during this call. */
  T decode(Bytes borrowed);
}
