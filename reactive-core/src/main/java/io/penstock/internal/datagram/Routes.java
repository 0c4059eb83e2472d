package io.penstock.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** The bounded cache of a port's destinations, each of which may hold an address handle. */
final class Routes {
  static final int CAPACITY = 1024;

  private final DatagramStation station;
  private final Map<InetSocketAddress, Route> byAddress = new HashMap<>();
  private final Set<Route> leastRecentFirst = new LinkedHashSet<>();

  Routes(DatagramStation station) {
    this.station = station;
  }

  Route to(InetSocketAddress destination) {
    Route known = byAddress.get(destination);
    Route route = known != null ? known : new Route(station, destination, null);
    use(route);
    return route;
  }

  /** Keeps a route, or takes back one that was evicted while a source still sent on it. */
  void use(Route route) {
    if (!leastRecentFirst.remove(route) && leastRecentFirst.size() == CAPACITY) {
      evict();
    }
    leastRecentFirst.add(route);
    byAddress.putIfAbsent(route.destination, route);
  }

  private void evict() {
    Route oldest =
        leastRecentFirst.stream()
            .filter(Route::isIdle)
            .findFirst()
            .orElseThrow(
                () ->
                    new PenstockException(
                        Reason.LIMIT_EXCEEDED,
                        "datagrams are waiting for "
                            + CAPACITY
                            + " destinations, which is the limit; send to fewer at once"));
    leastRecentFirst.remove(oldest);
    byAddress.remove(oldest.destination, oldest);
    oldest.forget();
  }

  void clear() {
    leastRecentFirst.forEach(Route::forget);
    leastRecentFirst.clear();
    byAddress.clear();
  }
}
