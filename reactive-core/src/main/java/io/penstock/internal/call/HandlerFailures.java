package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.call.Call;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs the errors of one node's handlers, and decides what their callers are told. Thread-safe. */
public final class HandlerFailures {
  private static final Logger LOG = LoggerFactory.getLogger(HandlerFailures.class);

  /** How often one kind of error is logged for one route. */
  private static final long GAP_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** How many kinds a route tells apart. Any more share one limit. */
  private static final int MAX_KINDS = 16;

  private final @Nullable BiFunction<Call, Throwable, PenstockException> mapper;
  private final LongSupplier clock;

  /**
   * By route, then by kind. Only routes that the node serves come here, so a peer cannot make this
   * grow.
   */
  private final Map<String, Map<String, Limit>> limits = new HashMap<>();

  private static final class Limit {
    long nextNanos;
    long skipped;

    Limit(long now) {
      nextNanos = now;
    }
  }

  public HandlerFailures(
      @Nullable BiFunction<Call, Throwable, PenstockException> mapper, LongSupplier clock) {
    this.mapper = mapper;
    this.clock = clock;
  }

  boolean areMapped() {
    return mapper != null;
  }

  /**
   * Logs an error, and returns what the caller is told. An application's error is an answer, and
   * goes as it is.
   */
  PenstockException explain(Call call, Throwable error, boolean undecodable) {
    if (error instanceof PenstockException known && known.reason() == Reason.APPLICATION) {
      return known;
    }
    log(call, undecodable ? "could not decode a request" : "failed", error);
    if (mapper == null) {
      return new PenstockException(
          Reason.REMOTE_FAILURE,
          undecodable
              ? "at the peer, " + error.getMessage()
              : "the peer's handler failed: " + error);
    }
    try {
      return requireNonNull(mapper.apply(call, error), "onHandlerError returned null");
    } catch (Throwable e) {
      log(call, "failed, and so did onHandlerError", e);
      // The mapper may be there to keep the error's text from callers.
      return new PenstockException(
          Reason.REMOTE_FAILURE, "the peer's handler failed; its log has the cause");
    }
  }

  private void log(Call call, String what, Throwable error) {
    String kind =
        what
            + error.getClass().getName()
            + (error instanceof PenstockException own ? own.reason() : "");
    long skipped = admit(call.route(), kind);
    if (skipped < 0) {
      LOG.debug("the route '{}' {} on {}", call.route(), what, call.endpoint(), error);
    } else {
      LOG.warn(
          "the route '{}' {} on {}{}",
          call.route(),
          what,
          call.endpoint(),
          skipped == 0 ? "" : ", as it did " + skipped + " more times since this was last logged",
          error);
    }
  }

  /**
   * Returns how many of this kind were not logged since the last that was, or -1 if this is one of
   * them.
   */
  synchronized long admit(String route, String kind) {
    long now = clock.getAsLong();
    Map<String, Limit> kinds = limits.computeIfAbsent(route, unused -> new HashMap<>());
    Limit limit =
        kinds.computeIfAbsent(
            kinds.size() < MAX_KINDS || kinds.containsKey(kind) ? kind : "",
            unused -> new Limit(now));
    if (now - limit.nextNanos < 0) {
      limit.skipped++;
      return -1;
    }
    long skipped = limit.skipped;
    limit.skipped = 0;
    limit.nextNanos = now + GAP_NANOS;
    return skipped;
  }
}
