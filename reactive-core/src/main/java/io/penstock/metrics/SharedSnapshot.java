package io.penstock.metrics;

import io.penstock.NodeStats;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives all meters of one scrape the same snapshot of a node, since taking one walks all its
 * endpoints. A registry does not say where a scrape begins, so a new one is assumed when a meter is
 * read a second time, or none was read for 100 ms. Thread-safe.
 */
final class SharedSnapshot {
  private static final long GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Set<Object> readers = new HashSet<>();
  private final LongSupplier clock;
  private @Nullable NodeStats snapshot;
  private long lastReadNanos;

  SharedSnapshot(LongSupplier clock) {
    this.clock = clock;
  }

  /**
   * Returns the snapshot for one meter. The source is not kept, so that a closed node can be
   * collected.
   */
  synchronized NodeStats read(Object meter, Supplier<NodeStats> source) {
    if (!readers.add(meter) || snapshot == null || clock.getAsLong() - lastReadNanos > GAP_NANOS) {
      snapshot = source.get();
      readers.clear();
      readers.add(meter);
    }
    lastReadNanos = clock.getAsLong();
    return snapshot;
  }
}
