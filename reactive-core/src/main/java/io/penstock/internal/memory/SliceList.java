package io.penstock.internal.memory;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Slice;
import io.penstock.spi.Registrar;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Operators;

/**
 * An immutable list of slices. What is wrong with it shows when it is used, not when it is made.
 */
public final class SliceList {
  /** The slices that are not empty. */
  final RegionSlice[] slices;

  /** What backs all the slices, without repeats that follow each other. */
  private final RefCountedMemory[] backings;

  private final long length;
  private final @Nullable String problem;

  public SliceList(Slice... list) {
    slices = new RegionSlice[(int) countFilled(list)];
    RefCountedMemory[] distinct = new RefCountedMemory[list.length];
    String fault =
        list.length == 0
            ? "the list of slices is empty; pass at least one, which may have length 0"
            : null;
    int filled = 0;
    int backed = 0;
    long sum = 0;
    for (Slice slice : list) {
      if (!(slice instanceof RegionSlice own)) {
        fault = "a slice must come from a Region, and " + slice.getClass().getName() + " does not";
        continue;
      }
      if (backed == 0 || distinct[backed - 1] != own.backing) {
        distinct[backed++] = own.backing;
      }
      if (own.length > 0) {
        slices[filled++] = own;
      }
      sum = Operators.addCap(sum, own.length);
    }
    backings = backed == distinct.length ? distinct : Arrays.copyOf(distinct, backed);
    length = sum;
    problem = fault;
  }

  private static long countFilled(Slice[] list) {
    long count = 0;
    for (Slice slice : list) {
      if (requireNonNull(slice, "slice") instanceof RegionSlice own && own.length > 0) {
        count++;
      }
    }
    return count;
  }

  public long length() {
    return length;
  }

  /** Returns whether any of the memory is a file, so that a copy can fail halfway. */
  public boolean mayFault() {
    for (RefCountedMemory backing : backings) {
      if (backing.memory().mayFault()) {
        return true;
      }
    }
    return false;
  }

  /** Throws unless the list is valid, and can be written if that is wanted. */
  public void check(boolean forWriting) {
    if (problem != null) {
      throw new PenstockException(Reason.INVALID_ARGUMENT, problem);
    }
    if (forWriting) {
      for (RegionSlice slice : slices) {
        slice.checkWritable();
      }
    }
  }

  /** Keeps all the memory valid until {@link #release}, or throws and keeps none. */
  public void retain() {
    for (int i = 0; i < backings.length; i++) {
      if (!backings[i].retain()) {
        release(i);
        throw RegionSlice.closed();
      }
    }
  }

  /** Like {@link #retain}, for a caller that holds the memory, even if it has been closed since. */
  public void retainAgain() {
    for (RefCountedMemory backing : backings) {
      backing.retainAgain();
    }
  }

  public void release() {
    release(backings.length);
  }

  private void release(int count) {
    for (int i = 0; i < count; i++) {
      backings[i].release();
    }
  }

  /** Copies all the bytes out to memory, or, if not {@code out}, fills them from it. */
  public void copy(boolean out, Memory other, long at) {
    long position = at;
    for (RegionSlice slice : slices) {
      int count = Math.toIntExact(slice.length);
      if (out) {
        other.write(position, slice.memory, slice.start, count);
      } else {
        slice.memory.write(slice.start, other, position, count);
      }
      position += count;
    }
  }

  /** Registers all the memory with a device, as {@link RefCountedMemory#register} does. */
  public @Nullable PendingRegistration register(Registrar registrar) {
    for (RegionSlice slice : slices) {
      PendingRegistration pending = slice.backing.register(registrar);
      if (pending != null) {
        return pending;
      }
    }
    return null;
  }

  /** Returns whether peers may write all the memory. */
  public boolean isRemotelyWritable() {
    for (RegionSlice slice : slices) {
      if (!slice.backing.allows(Registrar.Access.REMOTE_WRITE)) {
        return false;
      }
    }
    return true;
  }
}
