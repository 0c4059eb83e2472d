package io.penstock.samples.webflux.gateway;

import io.penstock.Endpoint;
import io.penstock.RemoteRegion;
import io.penstock.samples.webflux.protocol.BlobProtocol.Extent;
import io.penstock.samples.webflux.protocol.BlobProtocol.Layout;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads a leased blob by one-sided gets, with one of its regions attached at a time. */
final class BlobReader implements AutoCloseable {
  private static final int CHUNK_BYTES = 128 << 10;

  private final Endpoint engine;
  private final Layout layout;
  private final Disposable.Swap attached = Disposables.swap();
  private long attachedKey = -1;
  private Mono<RemoteRegion> region = Mono.empty();

  BlobReader(Endpoint engine, Layout layout) {
    this.engine = engine;
    this.layout = layout;
  }

  /**
   * Emits a get for each chunk of a range, to be run one after the other. They are cold, so however
   * many of them a server prefetches, it holds the bytes of one.
   */
  Flux<Mono<byte[]>> gets(ByteRange range) {
    return Flux.fromIterable(layout.extents()).concatMap(extent -> gets(extent, range));
  }

  private Flux<Mono<byte[]>> gets(Extent extent, ByteRange range) {
    long start = Math.max(0, range.start() - extent.offset());
    long end = Math.min(extent.size(), range.end() - extent.offset());
    if (start >= end) {
      return Flux.empty();
    }
    return Flux.range(0, (int) ((end - start - 1) / CHUNK_BYTES + 1))
        .map(chunk -> start + (long) chunk * CHUNK_BYTES)
        .map(at -> get(extent, at, (int) Math.min(CHUNK_BYTES, end - at)));
  }

  private Mono<byte[]> get(Extent extent, long at, int length) {
    return Mono.defer(() -> extent.key() == attachedKey ? region : attach(extent.key()))
        .flatMap(remote -> remote.get(at, length));
  }

  private Mono<RemoteRegion> attach(long key) {
    return engine
        .attach(key)
        .doOnNext(
            remote -> {
              attachedKey = key;
              region = Mono.just(remote);
              attached.update(remote::close); // Closes the last one, or this one if we are closed.
            });
  }

  @Override
  public void close() {
    attached.dispose();
  }
}
