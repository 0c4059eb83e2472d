package io.penstock.test.harness;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.List;
import org.reactivestreams.Publisher;

/** Assertions on {@link PenstockException}s. Each returns the message, for further ones. */
public final class Failures {
  private Failures() {}

  /** Subscribes, and expects an error signal with one of the reasons. */
  public static String assertFails(Publisher<?> publisher, Reason... reasons) {
    return assertReason(Probe.on(publisher).awaitError(), reasons);
  }

  /** Expects a call to throw with one of the reasons. */
  public static String assertThrown(Runnable call, Reason... reasons) {
    return assertReason(catchThrowable(call::run), reasons);
  }

  public static String assertReason(Throwable error, Reason... reasons) {
    if (error instanceof PenstockException known && List.of(reasons).contains(known.reason())) {
      return known.getMessage();
    }
    String found = error instanceof PenstockException other ? other.reason() + ", " : "";
    throw new AssertionError("expected " + List.of(reasons) + " but got " + found + error, error);
  }
}
