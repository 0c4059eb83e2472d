package io.penstock;

import org.jspecify.annotations.Nullable;

/** How an {@link Operation} ended. */
public interface Completion {
  /** Returns the operation that was posted. */
  Operation operation();

  /** Returns whether it succeeded. */
  boolean isSuccess();

  /** Returns why it failed, or null if it succeeded. */
  @Nullable PenstockException error();

  /** Returns the word that an atomic found, and 0 for all else. */
  long value();
}
