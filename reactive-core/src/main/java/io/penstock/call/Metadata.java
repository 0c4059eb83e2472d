package io.penstock.call;

import io.penstock.internal.wire.EncodedMetadata;
import java.util.Map;
import java.util.Optional;

/**
 * Text pairs that travel with a call. It is immutable. Keys are case-sensitive and not empty. There
 * are 256 pairs at most, whose keys and values have at most 8 KiB of UTF-8 together.
 */
public interface Metadata {
  /** Returns metadata without pairs. */
  static Metadata empty() {
    return EncodedMetadata.EMPTY;
  }

  /**
   * Returns metadata of one pair.
   *
   * @throws io.penstock.PenstockException with {@code INVALID_ARGUMENT} if the key is empty, or
   *     {@code TOO_LARGE} if the pair is too long
   */
  static Metadata of(String key, String value) {
    return empty().with(key, value);
  }

  /**
   * Returns this metadata with one more pair, or with another value for a key that it has.
   *
   * @throws io.penstock.PenstockException with {@code INVALID_ARGUMENT} if the key is empty, or
   *     {@code TOO_LARGE} if the result exceeds the limits
   */
  Metadata with(String key, String value);

  /** Returns the value of a key. */
  Optional<String> get(String key);

  /** Returns the pairs, in the order in which their keys were first given. The map is read-only. */
  Map<String, String> asMap();
}
