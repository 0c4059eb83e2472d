package io.penstock.internal.reactor;

import io.penstock.PenstockException;
import io.penstock.internal.loop.ProgressLoop;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/**
 * Items that wait on a progress thread for one subscriber at a time. Those that a subscriber leaves
 * stay for the next. The owner bounds it.
 *
 * @param <T> the items
 */
public final class UnicastQueue<T> {
  /** How many items one task emits, so that a subscriber which adds more cannot keep the thread. */
  private static final int MAX_PER_DRAIN = 1024;

  private final ProgressLoop loop;
  private final String name;
  private final Consumer<? super T> onTaken;
  private final ArrayDeque<T> items = new ArrayDeque<>(0);
  private final SubscriberSlot<Drain> subscriber = new SubscriberSlot<>();
  private boolean ended;
  private @Nullable PenstockException error;

  /** Creates a queue that calls {@code onTaken} just before it emits an item. */
  public UnicastQueue(ProgressLoop loop, String name, Consumer<? super T> onTaken) {
    this.loop = loop;
    this.name = name;
    this.onTaken = onTaken;
  }

  /** Returns the items. Any thread may subscribe. */
  public Flux<T> asFlux() {
    return Publishers.flux(downstream -> new Drain(downstream).open(false));
  }

  public boolean hasSubscriber() {
    return subscriber.get() != null;
  }

  public int size() {
    return items.size();
  }

  /** Adds an item, which is emitted from a later task: this runs no user code. */
  public void add(T item) {
    items.add(item);
    subscriber.signal();
  }

  /** Takes back an item that has not been emitted. */
  public void remove(T item) {
    items.remove(item);
  }

  /** Ends each subscriber, present and future, once it has had what waits. */
  public void end(@Nullable PenstockException cause) {
    ended = true;
    error = cause;
    subscriber.signal();
  }

  private final class Drain extends LoopSubscription<T> {
    Drain(CoreSubscriber<? super T> downstream) {
      super(UnicastQueue.this.loop, downstream);
    }

    @Override
    protected void start() {
      try {
        subscriber.claim(this, () -> name);
      } catch (PenstockException taken) {
        end(taken);
        return;
      }
      drain();
    }

    @Override
    protected void drain() {
      for (int left = Math.min(items.size(), MAX_PER_DRAIN);
          left > 0 && !items.isEmpty() && hasDemand();
          left--) {
        T item = items.remove();
        onTaken.accept(item);
        emit(item);
      }
      if (!items.isEmpty() && hasDemand()) {
        signal();
      } else if (items.isEmpty() && ended) {
        end(error == null ? null : Errors.copy(error));
      }
    }

    @Override
    protected void stop() {
      subscriber.release(this);
    }
  }
}
