package io.penstock.internal.codec;

import io.penstock.Bytes;
import java.io.InputStream;
import java.util.Objects;

/** Reads {@link Bytes} from their start. Each call goes through their own checks. */
public final class BytesInputStream extends InputStream {
  private final Bytes bytes;
  private long position;
  private long mark;

  public BytesInputStream(Bytes bytes) {
    this.bytes = bytes;
  }

  private long remaining() {
    return bytes.size() - position;
  }

  @Override
  public int read() {
    if (remaining() == 0) {
      return -1;
    }
    int value = Byte.toUnsignedInt(bytes.getByte(position));
    position++;
    return value;
  }

  @Override
  public int read(byte[] into, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, into.length);
    int count = (int) Math.min(length, remaining());
    bytes.get(position, into, offset, count);
    position += count;
    return count == 0 && length > 0 ? -1 : count;
  }

  @Override
  public long skip(long count) {
    long skipped = Math.max(0, Math.min(count, remaining()));
    position += skipped;
    return skipped;
  }

  @Override
  public int available() {
    return (int) Math.min(remaining(), Integer.MAX_VALUE);
  }

  @Override
  public boolean markSupported() {
    return true;
  }

  @Override
  public void mark(int readLimit) {
    mark = position;
  }

  @Override
  public void reset() {
    position = mark;
  }
}
