package io.penstock.internal.codec;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.MutableBytes;
import java.util.function.Function;

/**
 * An encoder that learns a value's size only by serializing it. Core knows it, and calls {@link
 * #serialize} once in place of the two methods, which are for those who wrap it.
 *
 * @param <T> the type of the values
 */
public final class SerializingEncoder<T> implements Encoder<T> {
  private final Function<? super T, byte[]> serializer;

  public SerializingEncoder(Function<? super T, byte[]> serializer) {
    this.serializer = requireNonNull(serializer, "serializer");
  }

  /** Returns a value's bytes, or throws {@code CODEC_FAILED}. */
  public byte[] serialize(T value) {
    try {
      return apply(value);
    } catch (Throwable e) {
      throw BorrowedBytes.failed("encoder", e);
    }
  }

  private byte[] apply(T value) {
    return requireNonNull(serializer.apply(value), "a serializer must not return null");
  }

  @Override
  public int size(T value) {
    return apply(value).length;
  }

  @Override
  public void encode(T value, MutableBytes into) {
    byte[] bytes = apply(value);
    if (bytes.length != into.size()) {
      throw new IllegalStateException(
          "the serializer gave "
              + bytes.length
              + " bytes for a value that had "
              + into.size()
              + " before");
    }
    into.put(0, bytes);
  }
}
