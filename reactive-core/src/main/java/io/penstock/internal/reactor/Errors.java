package io.penstock.internal.reactor;

import io.penstock.PenstockException;

/** Errors that are signalled more than once. */
public final class Errors {
  private Errors() {}

  /**
   * Returns a fresh copy. Reactor adds to the errors that pass through it, so a kept one would
   * grow.
   */
  public static PenstockException copy(PenstockException error) {
    return new PenstockException(error.reason(), error.getMessage(), error.getCause());
  }
}
