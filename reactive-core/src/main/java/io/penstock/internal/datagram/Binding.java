package io.penstock.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.internal.reactor.MonoSubscription;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a {@code Mono} that opens a station.
 *
 * @param <S> the kind of station
 */
final class Binding<S extends Station> extends MonoSubscription<S> {
  private final Home home;
  private final Supplier<S> constructor;
  private @Nullable Station station;

  Binding(Home home, CoreSubscriber<? super S> subscriber, Supplier<S> constructor) {
    super(home.loop(), subscriber);
    this.home = home;
    this.constructor = constructor;
  }

  @Override
  protected void start() {
    Runnable disown = () -> {};
    try {
      // First, because a closed node's loop can no longer watch descriptors.
      disown = home.own().apply(() -> loop.execute(this::closeStation));
      S opened = constructor.get();
      station = opened;
      opened.disown = disown;
      opened.wake();
      opened.whenReady(failure -> resolve(opened, failure));
    } catch (PenstockException e) {
      disown.run();
      closeStation();
      resolve(null, e);
    }
  }

  private void closeStation() {
    if (station != null) {
      station.end(null);
    }
  }

  @Override
  protected void stop() {
    if (emitted() == 0) {
      closeStation();
    }
  }
}
