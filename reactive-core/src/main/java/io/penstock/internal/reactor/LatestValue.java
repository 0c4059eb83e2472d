package io.penstock.internal.reactor;

import io.penstock.internal.loop.ProgressLoop;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/** A number that subscribers follow: each gets the latest value, never a backlog. Thread-safe. */
public final class LatestValue {
  private final ProgressLoop loop;
  private final long unseen;
  private final List<Follower> followers = new CopyOnWriteArrayList<>();
  private final LongSupplier source;
  private volatile boolean ended;

  /** Creates a gauge whose subscribers take {@code unseen} as known, and do not get it first. */
  public LatestValue(ProgressLoop loop, LongSupplier source, long unseen) {
    this.loop = loop;
    this.source = source;
    this.unseen = unseen;
  }

  public Flux<Long> values() {
    return Publishers.flux(subscriber -> new Follower(subscriber).open(false));
  }

  public void changed() {
    if (!followers.isEmpty()) {
      followers.forEach(LoopSubscription::signal);
    }
  }

  /** Completes each subscriber once it has had the last value. */
  public void end() {
    ended = true;
    changed();
  }

  private final class Follower extends LoopSubscription<Long> {
    private long last = unseen;

    Follower(CoreSubscriber<? super Long> subscriber) {
      super(LatestValue.this.loop, subscriber);
    }

    @Override
    protected void start() {
      followers.add(this);
      drain();
    }

    @Override
    protected void drain() {
      // Read before the value: if the end is seen, so is the last value.
      boolean isLast = ended;
      long value = source.getAsLong();
      if (value != last && hasDemand()) {
        last = value;
        emit(value);
      }
      if (isLast && value == last) {
        stop();
        end(null);
      }
    }

    @Override
    protected void stop() {
      followers.remove(this);
    }
  }
}
