package io.penstock.internal.testing;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * A heap that runs out at a chosen allocation, for the classes of a {@link FailingHeapLoader}. Only
 * one thread may meet its condition, and that thread starts and stops it.
 */
public final class FailingHeap {
  private static BooleanSupplier counts = () -> false;
  private static int left;
  private static int waitsLeft;
  private static List<StackTraceElement> first = List.of();
  private static boolean full;

  private FailingHeap() {}

  /**
   * Lets so many allocations pass, of those made while a condition holds. The next fails, and so do
   * the others until the library has waited for room so many times.
   */
  public static void failAfter(int allocations, int waits, BooleanSupplier condition) {
    counts = condition;
    left = allocations;
    waitsLeft = waits;
    first = List.of();
    full = false;
  }

  /** Lets all allocations pass again, and returns the stack of the first that failed, if any. */
  public static List<StackTraceElement> stop() {
    counts = () -> false;
    return first;
  }

  /** Returns the nearest callers of an allocation that failed. */
  public static String placeOf(List<StackTraceElement> stack) {
    return stack.stream()
        .skip(1)
        .limit(5)
        .map(frame -> " " + frame.getFileName() + ":" + frame.getLineNumber())
        .collect(Collectors.joining());
  }

  public static void onAllocation() {
    // A class whose initializer fails is lost for good, which no later run could get over.
    if (counts.getAsBoolean() && (full || left-- == 0) && !isInitializingAClass()) {
      full = waitsLeft > 0;
      OutOfMemoryError error = new OutOfMemoryError("injected");
      first = first.isEmpty() ? List.of(error.getStackTrace()) : first;
      throw error;
    }
  }

  public static void onWaitForRoom() {
    full = full && --waitsLeft > 0;
  }

  private static boolean isInitializingAClass() {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
  }
}
