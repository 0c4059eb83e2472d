package io.penstock.test.simulation;

import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;

/**
 * A source that emits within {@code request}, or later from either thread, and checks its demand.
 */
final class Source<T> implements Publisher<T>, Subscription {
  /** The error of a source that fails on purpose. */
  static final class Broken extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Broken() {
      super("broken on purpose", null, false, false);
    }
  }

  final Side side;
  final int count;
  final boolean breaks;
  int emitted;

  /** The most that it may be asked for in all. */
  LongSupplier allowance = () -> Long.MAX_VALUE;

  private final IntFunction<T> items;
  private final boolean eager;
  private Subscriber<? super T> subscriber;
  private long requested;
  private boolean over;
  private boolean emitting;

  Source(Side side, int count, IntFunction<T> items) {
    this.side = side;
    this.count = count;
    this.items = items;
    eager = !side.world.oneIn(3);
    breaks = side.world.oneIn(12);
    side.world.sources.add(this);
  }

  boolean isLive() {
    return subscriber != null && !over;
  }

  @Override
  public void subscribe(Subscriber<? super T> given) {
    subscriber = given;
    given.onSubscribe(this);
  }

  @Override
  public void request(long more) {
    requested += more;
    side.world.expect(
        more > 0 && requested - emitted <= 256,
        "a source was asked for " + more + ", with " + (requested - emitted) + " outstanding");
    side.world.expect(
        requested <= allowance.getAsLong(),
        "a source was asked for more than its subscriber requested");
    if (eager) {
      emit(Integer.MAX_VALUE);
    }
  }

  /**
   * Emits up to a number of items, and the end if it is due. Returns whether it signalled anything.
   */
  boolean emit(int most) {
    if (emitting || !isLive()) {
      return false;
    }
    emitting = true;
    int before = emitted;
    while (!over && emitted < count && emitted < requested && emitted - before < most) {
      subscriber.onNext(items.apply(emitted++));
    }
    if (!over && emitted == count) {
      over = true;
      if (breaks) {
        subscriber.onError(new Broken());
      } else {
        subscriber.onComplete();
      }
    }
    emitting = false;
    return over || emitted > before;
  }

  @Override
  public void cancel() {
    over = true;
  }
}
