package io.penstock.samples.cli;

import io.penstock.PenstockException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;

/** Ends a command with a message for its user. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1L;

  Failure(String message) {
    super(message);
  }

  Failure(String message, Throwable cause) {
    super(message, cause);
  }

  /** Returns a failure that reads "cannot read a.txt: No such file or directory". */
  static Failure cannot(String action, IOException cause) {
    String reason;
    if (cause instanceof NoSuchFileException) {
      reason = "No such file or directory";
    } else if (cause instanceof AccessDeniedException) {
      reason = "Permission denied";
    } else if (cause instanceof FileSystemException system && system.getReason() != null) {
      reason = system.getReason();
    } else {
      reason = Objects.toString(cause.getMessage(), cause.toString());
    }
    return new Failure("cannot " + action + ": " + reason, cause);
  }

  /** Words any error for the user. */
  static String describe(Throwable error) {
    if (error instanceof PenstockException known) {
      return NodeOptions.inOwnTerms(known.getMessage());
    }
    if (error instanceof InvalidPathException path) {
      return "cannot use the file name "
          + path.getInput()
          + ": "
          + path.getReason()
          + ". Use a UTF-8 locale, such as LC_ALL=C.UTF-8";
    }
    return error instanceof Failure ? String.valueOf(error.getMessage()) : error.toString();
  }
}
