package io.penstock.spark;

import io.penstock.Slice;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.network.buffer.ManagedBuffer;

/** A block that Spark reads where its get put it. It starts with one reference. */
final class FetchedBlock extends ManagedBuffer {
  private final Slice bytes;
  private final Runnable onReleased;
  private final AtomicInteger references = new AtomicInteger(1);

  FetchedBlock(Slice bytes, Runnable onReleased) {
    this.bytes = bytes;
    this.onReleased = onReleased;
  }

  @Override
  public long size() {
    return bytes.size();
  }

  @Override
  public ByteBuffer nioByteBuffer() {
    return bytes.asByteBuffer().order(ByteOrder.BIG_ENDIAN);
  }

  /** A task's helper thread may read on after the task has ended, when the memory is another's. */
  @Override
  public InputStream createInputStream() {
    return new FilterInputStream(bytes.asInputStream()) {
      @Override
      public int read() throws IOException {
        return checked(in.read());
      }

      @Override
      public int read(byte[] into, int offset, int length) throws IOException {
        return checked(in.read(into, offset, length));
      }

      private int checked(int result) throws IOException {
        if (result >= 0 && references.get() <= 0) {
          throw new IOException("a shuffle block was read after its release");
        }
        return result;
      }
    };
  }

  @Override
  public ManagedBuffer retain() {
    references.incrementAndGet();
    return this;
  }

  @Override
  public ManagedBuffer release() {
    if (references.decrementAndGet() == 0) {
      onReleased.run();
    }
    return this;
  }

  @Override
  public Object convertToNetty() {
    throw new UnsupportedOperationException("a fetched shuffle block cannot be sent on");
  }

  @Override
  public Object convertToNettyForSsl() {
    return convertToNetty();
  }
}
