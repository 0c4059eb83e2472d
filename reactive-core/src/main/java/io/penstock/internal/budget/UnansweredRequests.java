package io.penstock.internal.budget;

import io.penstock.spi.os.Sizes;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The large requests that handlers hold. A handler may be waiting for a request that waits for its
 * room, so when nothing moves, the oldest stops counting. The budget's lock guards this.
 */
final class UnansweredRequests {
  private static final Logger LOG = LoggerFactory.getLogger(UnansweredRequests.class);

  private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(10);

  /**
   * The time between two that stop counting, so that handlers which are merely stuck fill the heap
   * slowly.
   */
  static final long PACE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  /** Since when some handlers have held requests without answering one. */
  static final class Silence {
    private int holding;
    private long sinceNanos;

    private void onDelivered(long nowNanos) {
      if (holding++ == 0) {
        sinceNanos = nowNanos;
      }
    }

    private void onAnswered(long nowNanos) {
      holding--;
      sinceNanos = nowNanos;
    }

    private boolean isStall(long nowNanos) {
      return holding > 0 && nowNanos - sinceNanos >= STALL_NANOS;
    }
  }

  /** Those that still count, oldest first. */
  private final Set<Reservation> counted = new LinkedHashSet<>();

  private final Silence all = new Silence();
  private @Nullable Long lastExcusedNanos;

  void onDelivered(Reservation request, long nowNanos) {
    if (request.isCounted()) {
      counted.add(request);
    }
    all.onDelivered(nowNanos);
    request.account.silence.onDelivered(nowNanos);
  }

  void onAnswered(Reservation request, long nowNanos) {
    counted.remove(request);
    all.onAnswered(nowNanos);
    request.account.silence.onAnswered(nowNanos);
  }

  /**
   * Stops counting an account's requests whose replies its peer does not take. That needs no pace,
   * since the replies count by themselves.
   */
  static void excuseAnswered(MemoryAccount waiting, long nowNanos) {
    for (var each = waiting.answered.entrySet().iterator(); each.hasNext(); ) {
      Map.Entry<Reservation, Long> oldest = each.next();
      if (nowNanos - oldest.getValue() < STALL_NANOS) {
        return;
      }
      oldest.getKey().excuse();
      each.remove();
    }
  }

  /**
   * Stops counting one request if that is due: quickly while nothing that could help is answered,
   * and otherwise once in a long while, which still ends every wait.
   *
   * @param waiting an account that has a request waiting
   * @param byOwnShare whether only its own requests are in the way, so that other endpoints'
   *     answers are no help to it
   * @param outside the request that has the place outside the budget
   */
  void excuseOne(
      MemoryAccount waiting,
      boolean byOwnShare,
      @Nullable Reservation outside,
      long nowNanos,
      long budget) {
    boolean anyones = all.isStall(nowNanos);
    boolean own = waiting.silence.isStall(nowNanos);
    long quietNanos = lastExcusedNanos == null ? Long.MAX_VALUE : nowNanos - lastExcusedNanos;
    if (quietNanos < (anyones || (own && byOwnShare) ? PACE_NANOS : STALL_NANOS)) {
      return;
    }
    Reservation oldest =
        !anyones && !own
            ? null
            : counted.stream()
                .filter(request -> anyones || request.account == waiting)
                .findFirst()
                .orElse(null);
    if (oldest == null && outside != null && outside.hasBeenWholeFor(STALL_NANOS, nowNanos)) {
      oldest = outside;
    }
    if (oldest == null) {
      return;
    }
    if (quietNanos >= 2 * STALL_NANOS) {
      LOG.warn(
          "requests wait for memory, and one that holds it has had no reply for 10 s, so more are let in beyond the budget of {}; if handlers nest or batch large requests, raise receiveMemory",
          Sizes.format(budget));
    }
    lastExcusedNanos = nowNanos;
    counted.remove(oldest);
    oldest.excuse();
  }
}
