package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import org.jspecify.annotations.Nullable;

/**
 * Lets one reservation at a time exceed the budget, so that a long message cannot wait for ever. A
 * route that has something under way waits for that instead. The budget's lock guards this.
 */
final class Overdraft {
  boolean taken;

  /** The routes that wait and have nothing under way, longest first. */
  private final Line<RouteShare> eligible = new Line<>();

  void setEligible(RouteShare route, boolean isEligible) {
    eligible.set(route.forOverdraft, isEligible);
  }

  /** Returns who may have it now, or null. */
  @Nullable RouteShare next() {
    return taken || eligible.isEmpty() ? null : eligible.first();
  }
}
