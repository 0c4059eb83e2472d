package io.penstock.verbs.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The bounded cache of a port's destinations, each of which may hold an address handle. */
final class DestinationCache {
  static final int CAPACITY = 1024;

  private final Function<InetSocketAddress, Destination> factory;
  private final Map<InetSocketAddress, Destination> byAddress = new HashMap<>();
  private final Set<Destination> leastRecentFirst = new LinkedHashSet<>();

  DestinationCache(Function<InetSocketAddress, Destination> factory) {
    this.factory = factory;
  }

  Destination to(InetSocketAddress address) {
    Destination known = byAddress.get(address);
    Destination destination = known != null ? known : factory.apply(address);
    use(destination);
    return destination;
  }

  /** Keeps a destination, or takes back one that was evicted while a source still sent on it. */
  void use(Destination destination) {
    if (!leastRecentFirst.remove(destination) && leastRecentFirst.size() == CAPACITY) {
      evict();
    }
    leastRecentFirst.add(destination);
    byAddress.putIfAbsent(destination.address, destination);
  }

  private void evict() {
    Destination oldest =
        leastRecentFirst.stream()
            .filter(Destination::isIdle)
            .findFirst()
            .orElseThrow(
                () ->
                    new PenstockException(
                        Reason.LIMIT_EXCEEDED,
                        "datagrams are waiting for "
                            + CAPACITY
                            + " destinations, which is the limit; send to fewer at once"));
    leastRecentFirst.remove(oldest);
    byAddress.remove(oldest.address, oldest);
    oldest.releasePath();
  }

  void clear() {
    leastRecentFirst.forEach(Destination::releasePath);
    leastRecentFirst.clear();
    byAddress.clear();
  }
}
