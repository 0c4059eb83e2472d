package io.penstock.internal.node;

import io.penstock.Endpoint;
import io.penstock.Listener;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.loop.Recovery;
import io.penstock.internal.reactor.UnicastQueue;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;

/**
 * A listener's endpoints that {@link Listener#accept} has not emitted yet. It belongs to the
 * listener's progress thread.
 */
final class AcceptQueue {
  private static final Logger LOG = LoggerFactory.getLogger(AcceptQueue.class);

  /** With this many endpoints that have ended but hold messages, further clients wait. */
  private static final int MAX_ENDED = 1024;

  /** A subscriber that takes one endpoint at a time has gaps. */
  private static final long GAP_NANOS = TimeUnit.SECONDS.toNanos(10);

  /** All that came through the listener and have not ended. Any thread may use this. */
  final Set<Connection> open = ConcurrentHashMap.newKeySet();

  private final ProgressLoop loop;
  private final UnicastQueue<Endpoint> queue;
  private final Set<Endpoint> waiting = new HashSet<>();
  private final Set<Endpoint> ended = new LinkedHashSet<>();

  private long wantedUntilNanos;

  AcceptQueue(ProgressLoop loop) {
    this.loop = loop;
    wantedUntilNanos = loop.nanoTime();
    queue = new UnicastQueue<>(loop, "accept()", this::onTaken);
  }

  /** Adds an endpoint; called on that endpoint's thread. */
  void add(Connection connection) {
    Endpoint endpoint = connection.endpoint();
    connection.afterEnd(
        () -> {
          open.remove(connection);
          boolean unread = connection.hasUnread();
          // One task later, so that a subscriber with demand has had the endpoint by then.
          loop.enqueue(() -> loop.execute(() -> onEnded(endpoint, unread)));
        });
    open.add(connection);
    // Both tasks come from the endpoint's thread, so the end never passes the arrival.
    loop.enqueue(
        new Recovery.Fallible() {
          @Override
          public void run() {
            waiting.add(endpoint);
            queue.add(endpoint);
          }

          @Override
          public void onThrown(Throwable noHeap) {
            // Its peer must not go on sending to an endpoint that accept() may never emit.
            endpoint.close();
          }
        });
  }

  private void onEnded(Endpoint endpoint, boolean unread) {
    if (!waiting.contains(endpoint)) {
      return;
    }
    if (!unread) {
      drop(endpoint);
    } else if (ended.add(endpoint) && ended.size() > MAX_ENDED && !isWanted()) {
      // A server of routes alone never takes any, and must go on serving.
      LOG.warn(
          "dropping the unread messages of {}, since {} later endpoints have left some too; subscribe to accept() and receive them",
          ended.iterator().next(),
          MAX_ENDED);
      drop(ended.iterator().next());
    }
  }

  boolean isFull() {
    return ended.size() >= MAX_ENDED && isWanted();
  }

  private boolean isWanted() {
    return queue.hasSubscriber() || wantedUntilNanos - loop.nanoTime() > 0;
  }

  /** Returns whether a subscriber has yet to take an endpoint with messages. */
  boolean isAwaited() {
    return !ended.isEmpty() && queue.hasSubscriber();
  }

  private void onTaken(Endpoint endpoint) {
    wantedUntilNanos = loop.nanoTime() + GAP_NANOS;
    forget(endpoint);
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
