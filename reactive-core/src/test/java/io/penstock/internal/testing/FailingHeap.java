package io.penstock.internal.testing;

import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * A heap that runs out at a chosen allocation, for the classes of a {@link FailingHeapLoader}. For
 * one thread.
 */
public final class FailingHeap {
  private static BooleanSupplier counts = () -> false;
  private static int left;
  private static boolean staysFull;
  private static List<StackTraceElement> first = List.of();
  private static boolean full;

  private FailingHeap() {}

  /**
   * Lets so many allocations pass, of those made while a condition holds. The next fails, and if
   * the heap {@code stays} full, so do the others until the library waits for room.
   */
  public static void failAfter(int allocations, boolean stays, BooleanSupplier condition) {
    counts = condition;
    left = allocations;
    staysFull = stays;
    first = List.of();
    full = false;
  }

  /** Lets all allocations pass again, and returns the stack of the first that failed, if any. */
  public static List<StackTraceElement> stop() {
    counts = () -> false;
    return first;
  }

  public static void onAllocation() {
    // A class whose initializer fails is lost for good, which no later run could get over.
    if (counts.getAsBoolean() && (full || left-- == 0) && !isInitializingAClass()) {
      full = staysFull;
      OutOfMemoryError error = new OutOfMemoryError("injected");
      first = first.isEmpty() ? List.of(error.getStackTrace()) : first;
      throw error;
    }
  }

  public static void onWaitForRoom() {
    full = false;
  }

  private static boolean isInitializingAClass() {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
  }
}
