package io.penstock.internal.node;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.UnicastQueue;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import reactor.core.publisher.Flux;

/**
 * A listener's endpoints that {@link Listener#accept} has not emitted yet. It belongs to the
 * listener's progress thread.
 */
final class AcceptQueue {
  /** How many endpoints are kept that have ended, but hold messages. */
  private static final int MAX_ENDED = 128;

  private final ProgressLoop loop;
  private final UnicastQueue<Endpoint> queue;
  private final Set<Endpoint> waiting = new HashSet<>();
  private final Set<Endpoint> ended = new LinkedHashSet<>();

  AcceptQueue(ProgressLoop loop) {
    this.loop = loop;
    queue = new UnicastQueue<>(loop, "accept()", this::forget);
  }

  /** Adds an endpoint; called on that endpoint's thread. */
  void add(Connection connection) {
    Endpoint endpoint = connection.endpoint();
    // Both tasks come from the endpoint's thread, so the end never passes the arrival.
    loop.enqueue(
        () -> {
          waiting.add(endpoint);
          queue.add(endpoint);
        });
    connection.afterEnd(
        () -> {
          boolean unread = connection.hasUnread();
          // One task later, so that a subscriber with demand has had the endpoint by then.
          loop.enqueue(() -> loop.execute(() -> onEnded(endpoint, unread)));
        });
  }

  private void onEnded(Endpoint endpoint, boolean unread) {
    if (!waiting.contains(endpoint)) {
      return;
    }
    if (!unread) {
      drop(endpoint);
    } else if (ended.add(endpoint) && ended.size() > MAX_ENDED) {
      drop(ended.iterator().next());
    }
  }

  private void drop(Endpoint endpoint) {
    queue.remove(endpoint);
    forget(endpoint);
  }

  private void forget(Endpoint endpoint) {
    waiting.remove(endpoint);
    ended.remove(endpoint);
  }

  void end() {
    queue.end(null);
  }

  Flux<Endpoint> endpoints() {
    return queue.asFlux();
  }
}
