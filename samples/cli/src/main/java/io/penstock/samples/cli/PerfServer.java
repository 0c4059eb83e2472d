package io.penstock.samples.cli;

import io.penstock.Decoder;
import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.Region;
import io.penstock.RegionOption;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The passive side of {@code perf}, {@code doctor} and {@code demo}: it echoes, swallows and lends
 * memory.
 */
final class PerfServer {
  /** Takes a size, and answers with the key of a region that replaces the client's last one. */
  static final String REGION_ROUTE = "penstock.perf.1.region";

  /** Like {@link #REGION_ROUTE}, for a region that takes a card's own atomics. */
  static final String DEVICE_ATOMICS_ROUTE = "penstock.perf.1.device-atomics";

  /** Takes a count, and answers with the bytes of that many messages, each decoded in place. */
  static final String DECODE_ROUTE = "penstock.perf.1.decode";

  /** Like {@link #DECODE_ROUTE}, but receives each message into the client's region. */
  static final String SCATTER_ROUTE = "penstock.perf.1.scatter";

  static final int ECHO_ID = 1;
  static final int BULK_ID = 2;
  static final int MAX_BYTES = 64 << 20;
  private static final int MAX_CLIENTS = 16;

  private final Map<Endpoint, Region> regions = new ConcurrentHashMap<>();

  Node.Builder addRoutes(Node.Builder builder) {
    return builder
        .maxEndpoints(MAX_CLIENTS)
        .onRequest(REGION_ROUTE, Longs.DECODER, Longs.ENCODER, this::lend)
        .onRequest(
            DEVICE_ATOMICS_ROUTE,
            Longs.DECODER,
            Longs.ENCODER,
            (client, size) -> lend(client, size, RegionOption.deviceAtomics()))
        .onRequest(DECODE_ROUTE, Longs.DECODER, Longs.ENCODER, PerfServer::decode)
        .onRequest(SCATTER_ROUTE, Longs.DECODER, Longs.ENCODER, this::scatter);
  }

  /** Serves clients, and emits each when it has gone. */
  Flux<Endpoint> serve(Listener listener) {
    return listener.accept().flatMap(client -> echo(client).thenReturn(client), MAX_CLIENTS);
  }

  private Mono<Void> echo(Endpoint client) {
    return client
        .send(ECHO_ID, client.receive(ECHO_ID))
        .onErrorComplete()
        .then(client.onClose().onErrorComplete())
        .doFinally(signal -> takeBack(client));
  }

  private Mono<Long> lend(Endpoint client, long size, RegionOption... options) {
    if (size < 1 || size > MAX_BYTES) {
      return Mono.error(
          PenstockException.application(
              1, "the size must be from 1 B to " + Units.size(MAX_BYTES)));
    }
    takeBack(client);
    Region region = client.node().allocate(size, options);
    regions.put(client, region);
    return Mono.just(region.key());
  }

  private void takeBack(Endpoint client) {
    Region region = regions.remove(client);
    if (region != null) {
      region.close();
    }
  }

  private static Mono<Long> decode(Endpoint client, long count) {
    long[] total = {0};
    Decoder<Boolean> adder =
        bytes -> {
          total[0] += bytes.size();
          return true;
        };
    return client.receive(BULK_ID, adder).take(count).then(Mono.fromSupplier(() -> total[0]));
  }

  private Mono<Long> scatter(Endpoint client, long count) {
    return Mono.justOrEmpty(regions.get(client))
        .flatMap(region -> client.receiveInto(BULK_ID, region).repeat(count - 1).reduce(Long::sum));
  }
}
