package io.penstock.verbs.internal.device;

import io.penstock.spi.EventLoop;
import io.penstock.verbs.internal.abi.IbvAsyncEvent;
import io.penstock.verbs.internal.abi.IbvContext;
import io.penstock.verbs.internal.abi.Libraries;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Passes a device's asynchronous failures to the queues that they break. The device has one event
 * descriptor for the whole process, so each progress thread with a queue on it watches that, and
 * whichever reads an event hands it on.
 */
final class AsyncEvents {
  private final IbvContext context;
  private final IbvAsyncEvent event = new IbvAsyncEvent();
  private final Map<Long, Consumer<String>> byQueue = new HashMap<>();
  private final IdentityHashMap<EventLoop, Watch> watches = new IdentityHashMap<>();

  private static final class Watch {
    final EventLoop.Handle handle;
    int users;

    Watch(EventLoop.Handle handle) {
      this.handle = handle;
    }
  }

  AsyncEvents(IbvContext context) {
    this.context = context;
  }

  /**
   * Reports, on any thread, the name of each event that breaks a queue pair or completion queue.
   * Call it, and the returned task that undoes it, on the loop's thread.
   */
  synchronized Runnable subscribe(EventLoop loop, long queue, Consumer<String> onBroken) {
    Watch watch =
        watches.computeIfAbsent(
            loop, its -> new Watch(Descriptors.watch(its, context.asyncDescriptor(), this::drain)));
    // Boxed here, so that undoing it needs no heap.
    Long key = queue;
    watch.users++;
    byQueue.put(key, onBroken);
    return () -> unsubscribe(loop, watch, key);
  }

  private synchronized void unsubscribe(EventLoop loop, Watch watch, Long queue) {
    byQueue.remove(queue);
    if (--watch.users == 0) {
      watches.remove(loop);
      watch.handle.cancel();
    }
  }

  /**
   * Reports the waiting events. Each is acknowledged at once, or destroying its queue would hang.
   */
  synchronized void drain() {
    while (Libraries.verbs().ibv_get_async_event(context.address(), event.address()) == 0) {
      Libraries.verbs().ibv_ack_async_event(event.address());
      Consumer<String> owner = byQueue.get(event.brokenQueue());
      if (owner != null) {
        owner.accept(event.name());
      } else if (event.brokeDevice()) {
        byQueue.values().forEach(each -> each.accept(event.name()));
      }
    }
  }
}
