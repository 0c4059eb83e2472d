package io.penstock.internal.reactor;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Errors that are signalled more than once, and the mark of a call that never started. */
public final class Errors {
  /**
   * The field is private so that a program cannot make the library believe that a call is safe to
   * repeat.
   */
  private static final VarHandle NEVER_STARTED;

  static {
    try {
      NEVER_STARTED =
          MethodHandles.privateLookupIn(PenstockException.class, MethodHandles.lookup())
              .findVarHandle(PenstockException.class, "neverStarted", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private Errors() {}

  /**
   * Returns a fresh copy, without the mark. Reactor adds to the errors that pass through it, so a
   * kept one would grow.
   */
  public static PenstockException copy(PenstockException error) {
    return new PenstockException(error.reason(), error.getMessage(), error.getCause());
  }

  /** Returns a copy for one call that never started. The error itself may go to other work too. */
  public static PenstockException neverStarted(PenstockException error) {
    PenstockException marked = copy(error);
    NEVER_STARTED.set(marked, true);
    return marked;
  }

  /**
   * Returns an error that has passed through a program's code, and so may be another call's,
   * without the mark.
   */
  public static Throwable unmarked(Throwable error) {
    if (!(error instanceof PenstockException marked && marked.neverStarted())) {
      return error;
    }
    PenstockException plain = copy(marked);
    plain.setStackTrace(marked.getStackTrace());
    return plain;
  }

  /** Describes what the library's own code has thrown. */
  public static PenstockException ofLibrary(String what, Throwable error) {
    if (error instanceof PenstockException own) {
      return own;
    }
    return error instanceof OutOfMemoryError
        ? new PenstockException(
            Reason.OUT_OF_RESOURCES,
            what + ": " + error + "; raise -Xmx, or find what fills the heap",
            error)
        : new PenstockException(Reason.TRANSPORT_ERROR, what + ": " + error, error);
  }
}
