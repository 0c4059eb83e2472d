package io.penstock.internal.memory;

import java.lang.ref.Cleaner;

/** Frees what the program forgot to close. */
public final class Collected {
  /** One for the library, since each has a thread. An action that waits delays the others. */
  public static final Cleaner CLEANER = Cleaner.create();

  private Collected() {}
}
