package io.penstock;

import java.nio.ByteBuffer;

/** A range of a {@link Region}, which transports read and write in place. */
public interface Slice extends MutableBytes {
  /** Returns a view of a range of this slice. */
  Slice slice(long offset, long length);

  /**
   * Returns a little-endian direct buffer over the same memory, which must be under 2 GiB. A buffer
   * from an allocated region stays safe to touch after the region closes, but its contents are
   * gone.
   */
  ByteBuffer asByteBuffer();
}
