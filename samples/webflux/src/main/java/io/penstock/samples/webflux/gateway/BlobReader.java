package io.penstock.samples.webflux.gateway;

import io.penstock.Endpoint;
import io.penstock.RemoteRegion;
import io.penstock.samples.webflux.protocol.BlobProtocol.Extent;
import io.penstock.samples.webflux.protocol.BlobProtocol.Layout;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads a leased blob by one-sided gets, with one of its regions attached at a time. */
record BlobReader(Endpoint engine, Layout layout) {
  private static final int CHUNK_BYTES = 128 << 10;

  /** Emits the bytes of a range in chunks, and fetches at most one ahead of demand. */
  Flux<byte[]> read(ByteRange range) {
    return Flux.fromIterable(layout.extents()).concatMap(extent -> read(extent, range));
  }

  private Flux<byte[]> read(Extent extent, ByteRange range) {
    long start = Math.max(0, range.start() - extent.offset());
    long end = Math.min(extent.size(), range.end() - extent.offset());
    if (start >= end) {
      return Flux.empty();
    }
    return Flux.usingWhen(
        engine.attach(extent.key()),
        region -> read(region, start, end),
        region -> Mono.fromRunnable(region::close));
  }

  private static Flux<byte[]> read(RemoteRegion region, long start, long end) {
    return Flux.range(0, (int) ((end - start - 1) / CHUNK_BYTES + 1))
        .map(chunk -> start + (long) chunk * CHUNK_BYTES)
        .concatMap(at -> region.get(at, (int) Math.min(CHUNK_BYTES, end - at)));
  }
}
