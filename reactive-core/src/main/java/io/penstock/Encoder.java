package io.penstock;

/**
 * Writes values as bytes. It runs before the call that brought its value ({@code subscribe}, {@code
 * onNext}, {@code tryPost}, {@code add}) returns, so the value may be reused or released at once.
 *
 * @param <T> the type of the values
 */
public interface Encoder<T> {
  /**
   * Returns the number of bytes that {@link #encode} will write. It may be called more than once.
   */
  int size(T value);

  /** Writes all of {@code into}, which is not zeroed and is valid only during this call. */
  void encode(T value, MutableBytes into);
}
