package io.penstock.spi.os;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import org.jspecify.annotations.Nullable;

/** Owns a memfd whose size is sealed, so that no process can make another's mapping fault. */
public final class MemoryFile implements AutoCloseable {
  private static final int MFD_CLOEXEC_ALLOW_SEALING = 3;
  private static final int F_ADD_SEALS = 1033;
  private static final int F_GET_SEALS = 1034;
  private static final int F_SEAL_SHRINK = 2;
  private static final int F_SEAL_GROW = 4;
  private static final int F_SEAL_FUTURE_WRITE = 16;
  private static final int SEEK_END = 2;

  private static final @Nullable String PROBLEM = probe();

  private final int descriptor;
  private final long size;

  private MemoryFile(int descriptor, long size) {
    this.descriptor = descriptor;
    this.size = size;
  }

  /**
   * jnr-ffi finds that a function is missing only when it is called, so this calls it, with flags
   * that create nothing.
   */
  private static @Nullable String probe() {
    try {
      Natives.require();
      Natives.libc().memfd_create("", -1);
      int errno = Natives.errno();
      return errno == Errno.EINVAL
          ? null
          : Errno.describe("memfd_create", errno)
              + "; shared memory needs Linux 3.17, and a seccomp filter that allows the call";
    } catch (PenstockException e) {
      return e.getMessage();
    } catch (UnsatisfiedLinkError e) {
      return "the C library has no memfd_create; shared memory needs glibc 2.27 or later";
    }
  }

  public static boolean isAvailable() {
    return PROBLEM == null;
  }

  /** Throws, with cause and remedy, unless files can be created. */
  public static void require() {
    if (PROBLEM != null) {
      throw new PenstockException(Reason.TRANSPORT_UNAVAILABLE, PROBLEM);
    }
  }

  /** Creates a zeroed file. */
  public static MemoryFile create(String name, long size) {
    Libc libc = Natives.libc();
    int descriptor = libc.memfd_create(name, MFD_CLOEXEC_ALLOW_SEALING);
    if (descriptor < 0) {
      throw Errno.failure(Reason.OUT_OF_RESOURCES, "memfd_create");
    }
    if (libc.ftruncate(descriptor, size) < 0
        || libc.fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0) {
      int errno = Natives.errno();
      libc.close(descriptor);
      throw Errno.failure(
          Reason.OUT_OF_RESOURCES, "sizing a memfd to " + Sizes.format(size), errno);
    }
    return own(descriptor, size);
  }

  /** Takes over a peer's descriptor, after checking that it is sealed at {@code size} or more. */
  public static MemoryFile adopt(int descriptor, long size) {
    Libc libc = Natives.libc();
    // The seal is checked before the size: an unsealed file could shrink after the check, and
    // touching the lost pages would raise SIGBUS.
    int seals = libc.fcntl(descriptor, F_GET_SEALS, 0);
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || libc.lseek(descriptor, 0, SEEK_END) < size) {
      libc.close(descriptor);
      throw new PenstockException(
          Reason.PROTOCOL_ERROR,
          "the peer's shared memory is not a sealed memfd of " + Sizes.format(size));
    }
    return own(descriptor, size);
  }

  private static MemoryFile own(int descriptor, long size) {
    try {
      return new MemoryFile(descriptor, size);
    } catch (OutOfMemoryError e) {
      Natives.libc().close(descriptor);
      throw e;
    }
  }

  public int descriptor() {
    return descriptor;
  }

  public Mapping map(boolean writable) {
    return Mapping.shared(descriptor, size, writable);
  }

  /** Forbids further writable mappings. Returns false before Linux 5.1, which cannot. */
  public boolean sealWrites() {
    return Natives.libc().fcntl(descriptor, F_ADD_SEALS, F_SEAL_FUTURE_WRITE) == 0;
  }

  @Override
  public void close() {
    Natives.libc().close(descriptor);
  }
}
