package io.penstock.spi.os;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Owns one range of mapped, page-aligned memory. */
public final class Mapping {
  private static final long HUGE_PAGE = 2 << 20;

  /** A multiple of every page size that Linux uses on the supported processors. */
  private static final long GRANULE = 64 << 10;

  private static final int PROT_READ = 1;
  private static final int PROT_READ_WRITE = 3;
  private static final int MAP_SHARED = 1;
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;
  private static final int MAP_FIXED = 0x10;
  private static final int MAP_NORESERVE = 0x4000;
  private static final int MADV_DONTNEED = 4;
  private static final int MADV_HUGEPAGE = 14;

  private final long address;
  private final long length;

  private Mapping(long address, long length) {
    this.address = address;
    this.length = length;
  }

  /** Maps zeroed private memory. From 1 MiB up it lies on huge pages, where the kernel has them. */
  public static Mapping anonymous(long size) {
    if (size < HUGE_PAGE / 2) {
      long length = roundUp(Math.max(size, 1), GRANULE);
      return new Mapping(map(length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1), length);
    }
    long length = roundUp(size, HUGE_PAGE);
    long start = map(length + HUGE_PAGE, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1);
    long aligned = roundUp(start, HUGE_PAGE);
    Libc libc = Natives.libc();
    if (aligned > start) {
      libc.munmap(start, aligned - start);
    }
    libc.munmap(aligned + length, start + HUGE_PAGE - aligned);
    libc.madvise(aligned, length, MADV_HUGEPAGE);
    return new Mapping(aligned, length);
  }

  /** Maps the start of a file, shared. The descriptor may be closed afterwards. */
  public static Mapping shared(int descriptor, long size, boolean writable) {
    long length = Math.max(size, 1);
    long address = map(length, writable ? PROT_READ_WRITE : PROT_READ, MAP_SHARED, descriptor);
    Natives.libc().madvise(address, length, MADV_HUGEPAGE);
    return new Mapping(address, length);
  }

  private static long map(long length, int protection, int flags, int descriptor) {
    long address = Natives.libc().mmap(0, length, protection, flags, descriptor, 0, 0);
    if (address == -1) {
      int errno = Natives.errno();
      throw new PenstockException(
          Reason.OUT_OF_RESOURCES,
          "cannot map "
              + Sizes.format(length)
              + ": "
              + Errno.describe("mmap", errno)
              + "; ask for less, or check free memory, `ulimit -v` and vm.max_map_count");
    }
    return address;
  }

  private static long roundUp(long value, long unit) {
    return (value + unit - 1) & -unit;
  }

  public long address() {
    return address;
  }

  /** Returns a buffer that must not be touched after {@link #unmap}. */
  public ByteBuffer view(long offset, int size) {
    Objects.checkFromIndexSize(offset, size, length);
    return Natives.view(address + offset, size);
  }

  /** Gives the pages back and keeps the addresses, which from now on hold private zeros. */
  public void dropPages() {
    // MAP_FIXED replaces the pages in one step, so a late access never finds the range unmapped or
    // given to something else.
    int flags = MAP_PRIVATE_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (Natives.libc().mmap(address, length, PROT_READ_WRITE, flags, -1, 0, 0) == -1) {
      Natives.libc().madvise(address, length, MADV_DONTNEED);
    }
  }

  /** Gives pages and addresses back. Call it once. */
  public void unmap() {
    Natives.libc().munmap(address, length);
  }
}
