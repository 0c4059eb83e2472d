package io.penstock.internal.budget;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.loop.Line;
import io.penstock.spi.os.Sizes;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reservations that stop counting with time, since what they wait for may never come: replies
 * to come, and requests whose handlers may be waiting for a request that waits for their room.
 * Unread bytes never lapse. The budget's lock guards this.
 */
final class Lapses {
  private static final Logger LOG = LoggerFactory.getLogger(Lapses.class);

  /** How often {@link #run} is due, and so how fast the requests of a stalled route lapse. */
  static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** How long replies to come count. */
  static final long SILENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /** The least time between two such lapses: a tick, less the time by which one may be late. */
  private static final long GAP_NANOS = TICK_NANOS - TICK_NANOS / 10;

  private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** A route's unanswered requests on all endpoints, and since when it has answered none. */
  static final class Silence {
    int requests;
    long sinceNanos;

    Silence(long nowNanos) {
      sinceNanos = nowNanos;
    }
  }

  private final long budget;

  // Those that still count, oldest first.
  private final Line<Reservation> expected = new Line<>();
  private final Line<Reservation> unanswered = new Line<>();

  private final Map<Object, Silence> silences = new HashMap<>();
  private @Nullable Long lastLapseNanos;

  Lapses(long budget) {
    this.budget = budget;
  }

  boolean expectsReplies() {
    return !expected.isEmpty();
  }

  void onExpected(Reservation replies, long nowNanos) {
    replies.sinceNanos = nowNanos;
    expected.add(replies.mayLapse);
  }

  void onUnanswered(Reservation request, long nowNanos) {
    Silence silence = silences.computeIfAbsent(request.route.key, key -> new Silence(nowNanos));
    silence.requests++;
    request.silence = silence;
    request.sinceNanos = nowNanos;
    unanswered.add(request.mayLapse);
  }

  void onReleased(Reservation reservation, long nowNanos) {
    expected.remove(reservation.mayLapse);
    unanswered.remove(reservation.mayLapse);
    Silence silence = reservation.silence;
    if (silence != null) {
      reservation.silence = null;
      silence.sinceNanos = nowNanos;
      if (--silence.requests == 0) {
        silences.remove(reservation.route.key);
      }
    }
  }

  void run(long nowNanos, boolean requestsWait) {
    while (!expected.isEmpty() && nowNanos - expected.first().sinceNanos >= SILENCE_NANOS) {
      Reservation replies = expected.first();
      expected.remove(replies.mayLapse);
      replies.lapse();
      requireNonNull(replies.history).onLapsed(replies.replyLength);
    }
    if (requestsWait) {
      lapseOneRequest(nowNanos);
    }
  }

  /**
   * A route that answers nothing loses one request in each tick. One that does answer is merely
   * slow, and loses one in a long while, which still ends every wait.
   */
  private void lapseOneRequest(long nowNanos) {
    long quietNanos = lastLapseNanos == null ? Long.MAX_VALUE : nowNanos - lastLapseNanos;
    for (var place = unanswered.head(); place != null; place = place.next()) {
      Reservation request = place.member;
      long silentNanos = nowNanos - requireNonNull(request.silence).sinceNanos;
      if ((silentNanos >= STALL_NANOS && quietNanos >= GAP_NANOS)
          || (nowNanos - request.sinceNanos >= STALL_NANOS && quietNanos >= STALL_NANOS)) {
        if (quietNanos >= 2 * STALL_NANOS) {
          LOG.warn(
              "requests wait for memory, and one of the route '{}' that holds it has had no reply for 10 s, so more are let in beyond the budget of {}; if handlers nest or batch large requests, raise receiveMemory",
              request.route.key,
              Sizes.format(budget));
        }
        lastLapseNanos = nowNanos;
        unanswered.remove(place);
        request.lapse();
        return;
      }
    }
  }
}
