package io.penstock;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Off-heap memory that a peer with its key can read and write. */
public interface Region extends Slice, AutoCloseable {
  /** Returns the key that a peer passes to {@link Endpoint#attach}. It is never negative. */
  long key();

  /**
   * Emits the total of finished remote puts and atomics, each counted once its bytes are visible.
   * Nothing is emitted before the first, a slow subscriber gets the latest total, and the flux
   * completes when the region has closed. Needs {@link RegionOption#countWrites}.
   */
  Flux<Long> remoteWrites();

  /**
   * Revokes the key. The memory stays until local operations and attached peers are done with it.
   */
  @Override
  void close();

  /** Completes when nothing, here or in a peer, can touch the memory any more. */
  Mono<Void> onClose();
}
