package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;

/** Finds out what lies behind a buffer that a program registers. */
final class DirectBuffers {
  /** The first JDK that has {@code java.lang.foreign} in its final shape, if only as a preview. */
  private static final int WITH_ARENAS = 21;

  private DirectBuffers() {}

  /** Throws unless progress threads and the kernel may use the buffer. */
  static void check(ByteBuffer buffer) {
    if (!buffer.isDirect()) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "a heap buffer has no fixed address; register a direct buffer, or use allocate");
    }
    if (Runtime.version().feature() >= WITH_ARENAS) {
      checkArena(buffer);
    }
  }

  /** The library is compiled for JDK 17, which lacks these classes. */
  private static void checkArena(ByteBuffer buffer) {
    try {
      Class<?> segments = Class.forName("java.lang.foreign.MemorySegment");
      Object segment = segments.getMethod("ofBuffer", java.nio.Buffer.class).invoke(null, buffer);
      Thread another = new Thread(null, null, "never started", 0, false);
      if (!(Boolean) segments.getMethod("isAccessibleBy", Thread.class).invoke(segment, another)) {
        throw new PenstockException(
            Reason.INVALID_ARGUMENT,
            "the buffer belongs to a confined Arena, which no progress thread may touch; allocate it from Arena.ofShared()");
      }
      Method scope = segments.getMethod("scope");
      if (!(Boolean) scope.getReturnType().getMethod("isAlive").invoke(scope.invoke(segment))) {
        throw new PenstockException(
            Reason.INVALID_ARGUMENT,
            "the buffer's Arena is closed; keep it open until the region's onClose() completes");
      }
    } catch (ReflectiveOperationException e) {
      throw new PenstockException(
          Reason.UNSUPPORTED, "cannot tell which Arena the buffer belongs to: " + e, e);
    }
  }

  /**
   * Returns whether {@code FileChannel.map} made the buffer. Every direct buffer is a {@link
   * MappedByteBuffer}, and no method tells them apart, but {@code force} checks its range only if
   * there is a file.
   */
  static boolean isFile(ByteBuffer direct) {
    try {
      ((MappedByteBuffer) direct).force(-1, 0);
      return false;
    } catch (IndexOutOfBoundsException checked) {
      return true;
    }
  }
}
