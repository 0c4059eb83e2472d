package io.penstock.samples.cli;

import io.penstock.Bytes;
import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.MutableBytes;

/** Sends a 64-bit number as eight bytes. */
enum Longs implements Encoder<Long>, Decoder<Long> {
  CODEC;

  @Override
  public int size(Long value) {
    return Long.BYTES;
  }

  @Override
  public void encode(Long value, MutableBytes into) {
    into.putLong(0, value);
  }

  @Override
  public Long decode(Bytes borrowed) {
    return borrowed.getLong(0);
  }
}
