package io.penstock.samples.cli;

import io.penstock.Decoder;
import io.penstock.Encoder;

/** Sends a 64-bit number as eight bytes. */
final class Longs {
  static final Encoder<Long> ENCODER =
      Encoder.fixed(Long.BYTES, (value, into) -> into.putLong(0, value));
  static final Decoder<Long> DECODER = bytes -> bytes.getLong(0);

  private Longs() {}
}
