package io.penstock.internal.endpoint;

import java.util.List;

/**
 * The steps that end an endpoint. One that throws, as any may while the heap is full, is tried
 * again in the next round and at last passed over, so that the later ones still fail the work that
 * waits.
 */
final class EndingSteps {
  private static final int TRIES = 3;

  private final List<Runnable> steps;
  private int next;
  private int tries;

  EndingSteps(List<Runnable> steps) {
    this.steps = steps;
  }

  /** Runs the steps that are left, or throws what one of them did. */
  void run() {
    for (; next < steps.size(); next++, tries = 0) {
      if (tries++ < TRIES) {
        steps.get(next).run();
      }
    }
  }
}
