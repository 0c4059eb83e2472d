package io.penstock.verbs.internal.device;

import java.util.concurrent.atomic.AtomicLong;

/** Counts native calls on one thread, for any thread to read. */
public final class CallCounter {
  private final AtomicLong count = new AtomicLong();

  void add(int calls) {
    count.setOpaque(count.getPlain() + calls);
  }

  public long get() {
    return count.getOpaque();
  }
}
