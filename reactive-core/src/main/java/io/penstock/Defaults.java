package io.penstock;

import io.penstock.PenstockException.Reason;

/** What a method's default throws in a class that was written before the method existed. */
final class Defaults {
  private Defaults() {}

  static PenstockException unsupported(Object implementation, String method) {
    return new PenstockException(
        Reason.UNSUPPORTED,
        implementation.getClass().getName()
            + " does not implement "
            + method
            + "(); a wrapper must forward it");
  }
}
