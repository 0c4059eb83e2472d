package io.penstock;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Where operations wait after {@link Status#NO_RESOURCE}, until a completion or credit frees room.
 * It is first in, first out for each lane, and lanes take turns. Reactive operations join it by
 * themselves.
 */
public interface PendingQueue {
  /**
   * Queues an operation, whose completion comes through {@link Endpoint#completions}. Call it on
   * {@link Endpoint#scheduler} only.
   *
   * @return {@link Status#IN_PROGRESS}; or {@link Status#BUSY}, with nothing queued, if {@link
   *     Endpoint#tryPost} would accept the operation now
   * @throws PenstockException if the operation is invalid, the queue full or the endpoint closed
   */
  Status add(Operation operation);

  /** Completes, on the progress thread, at a moment when {@link Endpoint#tryPost} would accept. */
  Mono<Void> whenReady(Operation operation);

  /**
   * Emits the number of waiting operations, now and as it changes. A slow subscriber gets the
   * latest.
   */
  Flux<Integer> depth();

  /**
   * Hands back, oldest first, what {@link #add} had queued at the time of subscription and has not
   * started. Each is removed as it is emitted, and gets no completion.
   */
  Flux<Operation> purge();
}
