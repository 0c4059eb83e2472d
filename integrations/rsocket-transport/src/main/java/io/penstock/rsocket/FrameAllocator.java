package io.penstock.rsocket;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledHeapByteBuf;

/**
 * Makes buffers on the heap. Netty's pool caches only for Netty's own threads, so on a progress
 * thread each short buffer would cost two turns at a lock. For long frames, it frees and allocates
 * whole chunks again and again.
 */
final class FrameAllocator extends AbstractByteBufAllocator {
  /** RSocket asks for a buffer without a size to write a frame's header, of 6 to 13 bytes. */
  private static final int HEADER_CAPACITY = 16;

  @Override
  public ByteBuf buffer() {
    return heapBuffer(HEADER_CAPACITY);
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
