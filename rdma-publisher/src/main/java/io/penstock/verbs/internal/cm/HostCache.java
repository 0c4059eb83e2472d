package io.penstock.verbs.internal.cm;

import java.net.InetAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What was lately learned about each of the last 1,024 hosts. Thread-safe.
 *
 * @param <V> what was learned
 */
public final class HostCache<V> {
  static final int CAPACITY = 1024;

  private record Entry<V>(V value, long nanos) {}

  private final long maxAgeNanos;
  private final LongSupplier clock;
  private final Map<InetAddress, Entry<V>> oldestFirst = new LinkedHashMap<>();

  public HostCache(Duration maxAge, LongSupplier clock) {
    maxAgeNanos = maxAge.toNanos();
    this.clock = clock;
  }

  public synchronized void put(InetAddress host, V value) {
    remove(host);
    if (oldestFirst.size() == CAPACITY) {
      remove(oldestFirst.keySet().iterator().next());
    }
    oldestFirst.put(host, new Entry<>(value, clock.getAsLong()));
  }

  public synchronized void remove(InetAddress host) {
    oldestFirst.remove(host);
  }

  /** Returns null if nothing is known, or it is too old. */
  public synchronized @Nullable V get(InetAddress host) {
    Entry<V> entry = oldestFirst.get(host);
    return entry == null || clock.getAsLong() - entry.nanos() >= maxAgeNanos ? null : entry.value();
  }
}
