package io.penstock.samples.webflux.common;

import java.time.Duration;
import java.util.function.IntSupplier;
import reactor.core.publisher.Flux;

/**
 * Clocks that respect demand. Where {@link Flux#interval} fails a slow subscriber, these wait for
 * it, and do not make up for the lost time.
 */
public final class Pace {
  private static final int MAX_STEPS_PER_SECOND = 50;

  private Pace() {}

  /** Counts from 0, at most this many times a second. */
  public static Flux<Long> perSecond(int rate) {
    return count(Math.min(rate, MAX_STEPS_PER_SECOND), () -> rate);
  }

  /** Counts from 0 at a rate that may change, and may be 0. */
  public static Flux<Long> perSecond(IntSupplier rate) {
    return count(MAX_STEPS_PER_SECOND, rate);
  }

  private static Flux<Long> count(int stepsPerSecond, IntSupplier rate) {
    return Flux.interval(Duration.ofSeconds(1).dividedBy(stepsPerSecond))
        .startWith(-1L) // The first step comes at once.
        .onBackpressureDrop()
        // Without hide(), concatMap's shortcut for a single value races with other threads' demand.
        .concatMap(step -> Flux.range(0, share(step, stepsPerSecond, rate.getAsInt())).hide())
        .index((index, unused) -> index);
  }

  /** Returns one step's share of a second's items, such that the shares add up to the rate. */
  private static int share(long step, int stepsPerSecond, long rate) {
    long phase = Math.floorMod(step, stepsPerSecond);
    return (int) (rate * (phase + 1) / stepsPerSecond - rate * phase / stepsPerSecond);
  }
}
