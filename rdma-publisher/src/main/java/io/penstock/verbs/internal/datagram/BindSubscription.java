package io.penstock.verbs.internal.datagram;

import io.penstock.PenstockException;
import io.penstock.internal.reactor.MonoSubscription;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a {@code Mono} that opens a port, and closes it if nobody takes it.
 *
 * @param <P> the kind of port
 */
final class BindSubscription<P extends DatagramPort> extends MonoSubscription<P> {
  private final Function<Runnable, Runnable> own;
  private final Supplier<P> constructor;
  private @Nullable DatagramPort port;

  BindSubscription(
      PortContext context, CoreSubscriber<? super P> subscriber, Supplier<P> constructor) {
    super(context.loop(), subscriber);
    own = context.own();
    this.constructor = constructor;
  }

  @Override
  protected void start() {
    Runnable unregister = () -> {};
    try {
      // First, because a closed node's loop can no longer watch descriptors.
      unregister = own.apply(() -> loop.execute(this::closePort));
      P opened = constructor.get();
      port = opened;
      opened.onRelease(unregister);
      opened.wake();
      opened.whenReady(failure -> resolve(opened, failure));
    } catch (PenstockException e) {
      unregister.run();
      closePort();
      resolve(null, e);
    }
  }

  private void closePort() {
    if (port != null) {
      port.end(null);
    }
  }

  @Override
  protected void stop() {
    if (emitted() == 0) {
      closePort();
    }
  }
}
