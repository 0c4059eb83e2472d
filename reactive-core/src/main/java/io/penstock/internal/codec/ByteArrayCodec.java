package io.penstock.internal.codec;

import io.penstock.Bytes;
import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.MutableBytes;

/** The codec of the {@code byte[]} forms. Core knows it, and skips copies that it would make. */
public enum ByteArrayCodec implements Encoder<byte[]>, Decoder<byte[]> {
  INSTANCE;

  /** Returns whether an encoder or decoder is this one. */
  public static boolean is(Object codec) {
    return codec == INSTANCE;
  }

  @Override
  public int size(byte[] value) {
    return value.length;
  }

  @Override
  public void encode(byte[] value, MutableBytes into) {
    into.put(0, value);
  }

  @Override
  public byte[] decode(Bytes borrowed) {
    return borrowed.toArray();
  }
}
