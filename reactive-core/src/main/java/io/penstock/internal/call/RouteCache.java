package io.penstock.internal.call;

import io.penstock.internal.wire.EncodedRoute;
import org.jspecify.annotations.Nullable;

/** The routes that an endpoint has called lately, encoded. */
final class RouteCache {
  private static final int SLOTS = 32;

  private record Entry(String route, EncodedRoute encoded) {}

  private final @Nullable Entry[] entries = new Entry[SLOTS];

  private @Nullable Entry last;

  /** Throws for a route that is too long. */
  @SuppressWarnings("ReferenceEquality") // Most programs pass a constant, again and again.
  EncodedRoute encode(String route) {
    Entry entry = last;
    if (entry == null || entry.route() != route) {
      entry = find(route);
      last = entry;
    }
    return entry.encoded();
  }

  private Entry find(String route) {
    int slot = route.hashCode() & (SLOTS - 1);
    Entry entry = entries[slot];
    if (entry == null || !entry.route().equals(route)) {
      entry = new Entry(route, RouteTable.encode(route));
      entries[slot] = entry;
    }
    return entry;
  }
}
