package io.penstock.rsocket;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;

/**
 * Makes short buffers on the heap, and takes long ones from Netty's pool. The pool caches only for
 * Netty's own threads, so on a progress thread each buffer costs two turns at a lock. That is less
 * than zeroing and collecting a long array.
 */
final class FrameAllocator extends AbstractByteBufAllocator {
  /** RSocket asks for a buffer without a size to write a frame's header, of 6 to 13 bytes. */
  private static final int HEADER_CAPACITY = 16;

  private static final int MAX_ON_HEAP = 64 << 10;

  @Override
  public ByteBuf buffer() {
    return heapBuffer(HEADER_CAPACITY);
  }

  @Override
  public ByteBuf buffer(int initialCapacity) {
    return initialCapacity > MAX_ON_HEAP
        ? directBuffer(initialCapacity)
        : heapBuffer(initialCapacity);
  }

  @Override
  protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
    return new UnpooledHeapByteBuf(this, initialCapacity, maxCapacity);
  }

  @Override
  protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
    return ByteBufAllocator.DEFAULT.directBuffer(initialCapacity, maxCapacity);
  }

  @Override
  public boolean isDirectBufferPooled() {
    return ByteBufAllocator.DEFAULT.isDirectBufferPooled();
  }
}
