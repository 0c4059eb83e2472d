package io.penstock.internal.codec;

import static java.util.Objects.requireNonNull;

import io.penstock.spi.os.Natives;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;

/**
 * Reads and writes numbers by address, and checks nothing. A buffer's accessors are barriers to the
 * compiler, and take several times as long. Only {@link BorrowedBuffer} may call this.
 *
 * <p>It uses {@code Unsafe} on the JDKs where that needs no flag and prints no warning, and a
 * {@code MemorySegment} on later ones, if this module has native access anyway.
 */
final class RawMemory {
  private static final int FIRST_JDK_THAT_WARNS = 24;
  private static final int MAX_COPY = 128;

  /** What the accesses go through; null if this JVM offers neither way. */
  private static final @Nullable Object MEMORY = open();

  /** Whether an access is a single call; see {@link CodecCalls}. */
  static final boolean SHALLOW = MEMORY != null && usesUnsafe();

  private static final MethodHandle GET_BYTE = accessor("get", "Byte", byte.class);
  private static final MethodHandle GET_INT = accessor("get", "Int", int.class);
  private static final MethodHandle GET_LONG = accessor("get", "Long", long.class);
  private static final MethodHandle PUT_BYTE = accessor("put", "Byte", byte.class);
  private static final MethodHandle PUT_INT = accessor("put", "Int", int.class);
  private static final MethodHandle PUT_LONG = accessor("put", "Long", long.class);

  /** No address has more bits. Saying so spares each access the segment's check of its bounds. */
  private static final long MASK = usesUnsafe() ? -1 : -1L >>> 2;

  /** Only with Unsafe: copies a word to an object and offset, from another such pair. */
  private static final MethodHandle COPY_WORD =
      MethodHandles.collectArguments(
          ofUnsafe(
              "putLong", MethodType.methodType(void.class, Object.class, long.class, long.class)),
          2,
          ofUnsafe("getLong", MethodType.methodType(long.class, Object.class, long.class)));

  private static final long ARRAY_START = arrayStart();

  private RawMemory() {}

  private static boolean usesUnsafe() {
    return Runtime.version().feature() < FIRST_JDK_THAT_WARNS;
  }

  private static @Nullable Object open() {
    if (!Natives.isAvailable()) {
      return null;
    }
    try {
      if (usesUnsafe()) {
        if (System.getProperty("sun.misc.unsafe.memory.access", "allow").equals("allow")) {
          Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
          instance.setAccessible(true);
          return instance.get(null);
        }
      } else if ((boolean)
          Module.class.getMethod("isNativeAccessEnabled").invoke(RawMemory.class.getModule())) {
        Class<?> segment = Class.forName("java.lang.foreign.MemorySegment");
        return segment
            .getMethod("reinterpret", long.class)
            .invoke(segment.getField("NULL").get(null), Long.MAX_VALUE);
      }
      return null;
    } catch (ReflectiveOperationException withoutJdkUnsupported) {
      return null;
    }
  }

  private static MethodHandle accessor(String verb, String name, Class<?> number) {
    boolean reads = verb.equals("get");
    MethodType type =
        reads
            ? MethodType.methodType(number, long.class)
            : MethodType.methodType(void.class, long.class, number);
    if (MEMORY == null || usesUnsafe()) {
      return ofUnsafe(verb + name, type);
    }
    try {
      Class<?> layouts = Class.forName("java.lang.foreign.ValueLayout");
      String layout =
          "JAVA_" + name.toUpperCase(Locale.ROOT) + (number == byte.class ? "" : "_UNALIGNED");
      VarHandle handle =
          (VarHandle) layouts.getMethod("varHandle").invoke(layouts.getField(layout).get(null));
      return handle
          .toMethodHandle(reads ? VarHandle.AccessMode.GET : VarHandle.AccessMode.SET)
          .bindTo(MEMORY);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static MethodHandle ofUnsafe(String name, MethodType type) {
    try {
      return SHALLOW
          ? MethodHandles.publicLookup().bind(requireNonNull(MEMORY), name, type)
          : MethodHandles.empty(type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static long arrayStart() {
    try {
      return (int)
          ofUnsafe("arrayBaseOffset", MethodType.methodType(int.class, Class.class))
              .invokeExact(byte[].class);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  /**
   * Returns whether so many bytes are copied faster word by word than by a buffer's own methods.
   */
  static boolean copies(int length) {
    return SHALLOW && length >= Long.BYTES && length <= MAX_COPY;
  }

  /** Returns the offset by which {@link #copy} knows a place in an array. */
  static long offsetOf(int index) {
    return ARRAY_START + index;
  }

  /**
   * Copies a length that it {@link #copies}, from and to an array and an offset, or null and an
   * address. It goes from both ends until they meet. The compiler would unroll a counted loop,
   * whose set-up alone takes longer than this.
   */
  static void copy(
      @Nullable Object from, long source, @Nullable Object into, long target, int length) {
    try {
      long low = -Long.BYTES;
      long high = length;
      do {
        low += Long.BYTES;
        high -= Long.BYTES;
        COPY_WORD.invokeExact(into, target + low, from, source + low);
        COPY_WORD.invokeExact(into, target + high, from, source + high);
      } while (high - low > Long.BYTES);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  /** Returns the address of a buffer's first byte, or 0 if it cannot be reached this way. */
  static long addressOf(ByteBuffer buffer) {
    return MEMORY != null && buffer.isDirect() ? Natives.address(buffer) : 0;
  }

  static byte getByte(long address) {
    try {
      return (byte) GET_BYTE.invokeExact(address & MASK);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  static int getInt(long address) {
    try {
      return (int) GET_INT.invokeExact(address & MASK);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  static long getLong(long address) {
    try {
      return (long) GET_LONG.invokeExact(address & MASK);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  static void putByte(long address, byte value) {
    try {
      PUT_BYTE.invokeExact(address & MASK, value);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  static void putInt(long address, int value) {
    try {
      PUT_INT.invokeExact(address & MASK, value);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }

  static void putLong(long address, long value) {
    try {
      PUT_LONG.invokeExact(address & MASK, value);
    } catch (Throwable e) {
      throw Exceptions.propagate(e);
    }
  }
}
