package io.penstock.internal.node;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.endpoint.Connection;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Outlet;
import io.penstock.internal.progress.ProgressLoop;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** A listener's endpoints that {@link Listener#accept} has not emitted yet. */
final class Arrivals {
  /** How many endpoints are kept that have ended, but hold messages. */
  private static final int MAX_ENDED = 128;

  private final ProgressLoop loop;
  private final Set<Endpoint> waiting = new LinkedHashSet<>();
  private final Set<Endpoint> ended = new LinkedHashSet<>();
  private @Nullable Accepting taker;
  private boolean closed;

  Arrivals(ProgressLoop loop) {
    this.loop = loop;
  }

  /** Adds an endpoint; called on that endpoint's thread. */
  void add(Connection connection) {
    Endpoint endpoint = connection.endpoint();
    loop.enqueue(
        () -> {
          waiting.add(endpoint);
          if (taker != null) {
            taker.drain();
          }
        });
    connection.afterEnd(
        () -> {
          boolean unread = connection.hasUnread();
          loop.enqueue(() -> onEnded(endpoint, unread));
        });
  }

  private void onEnded(Endpoint endpoint, boolean unread) {
    if (!unread) {
      waiting.remove(endpoint);
    } else if (waiting.contains(endpoint) && ended.add(endpoint) && ended.size() > MAX_ENDED) {
      remove(ended.iterator().next());
    }
  }

  private Endpoint remove(Endpoint endpoint) {
    waiting.remove(endpoint);
    ended.remove(endpoint);
    return endpoint;
  }

  void end() {
    closed = true;
    if (taker != null) {
      taker.signal();
    }
  }

  Flux<Endpoint> endpoints() {
    return Cold.flux(subscriber -> new Accepting(subscriber).open(false));
  }

  private final class Accepting extends Outlet<Endpoint> {
    Accepting(CoreSubscriber<? super Endpoint> subscriber) {
      super(Arrivals.this.loop, subscriber);
    }

    @Override
    protected void start() {
      if (taker != null && !taker.isOver()) {
        end(
            new PenstockException(
                Reason.ALREADY_SUBSCRIBED,
                "accept() has a subscriber; cancel that one first, or share it"));
      } else {
        taker = this;
        drain();
      }
    }

    @Override
    protected void drain() {
      while (!waiting.isEmpty() && hasDemand()) {
        emit(remove(waiting.iterator().next()));
      }
      if (closed && waiting.isEmpty()) {
        end(null);
      }
    }

    @Override
    protected void stop() {
      if (taker == this) {
        taker = null;
      }
    }
  }
}
