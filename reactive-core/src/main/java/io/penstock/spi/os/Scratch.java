package io.penstock.spi.os;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A direct little-endian buffer for I/O, freed at once where native code allows it. */
public final class Scratch {
  private final @Nullable Mapping mapping;
  private final ByteBuffer buffer;

  public Scratch(int size) {
    mapping = Natives.isAvailable() ? Mapping.anonymous(size) : null;
    buffer = mapping != null ? mapping.view(0, size) : Natives.scratch(size);
  }

  /** Returns the buffer, which must not be touched after {@link #free}. */
  public ByteBuffer buffer() {
    return buffer;
  }

  public void free() {
    if (mapping != null) {
      mapping.unmap();
    }
  }
}
