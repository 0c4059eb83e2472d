package io.penstock.internal.codec;

import io.penstock.MutableBytes;
import java.io.OutputStream;

/** Writes {@link MutableBytes} from their start. Each call goes through their own checks. */
public final class BytesOutputStream extends OutputStream {
  private final MutableBytes bytes;
  private long position;

  public BytesOutputStream(MutableBytes bytes) {
    this.bytes = bytes;
  }

  @Override
  public void write(int value) {
    bytes.putByte(position, (byte) value);
    position++;
  }

  @Override
  public void write(byte[] from, int offset, int length) {
    bytes.put(position, from, offset, length);
    position += length;
  }
}
