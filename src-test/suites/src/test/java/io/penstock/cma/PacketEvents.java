package io.penstock.cma;

import io.penstock.PenstockException;
import io.penstock.spi.LinkEvents;

/** The one event that a ring has. */
interface PacketEvents extends LinkEvents {
  @Override
  default void onCompleted(int count) {
    throw new AssertionError("a ring completes nothing");
  }

  @Override
  default void onClosed(PenstockException cause) {
    throw cause;
  }

  @Override
  default void wake() {
    throw new AssertionError("a ring wakes nobody");
  }
}
