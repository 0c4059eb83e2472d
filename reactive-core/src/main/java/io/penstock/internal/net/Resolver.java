package io.penstock.internal.net;

import io.penstock.spi.EventLoop;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Looks host names up on a node's own threads. All who want one name share one look-up, so a name
 * whose look-up hangs takes one thread, however often it is asked for. Thread-safe.
 */
public final class Resolver {
  private final WorkerPool workers;
  private final Map<String, LookUp> running = new HashMap<>();

  public Resolver(WorkerPool workers) {
    this.workers = workers;
  }

  /**
   * Gives a name's addresses, or what the look-up threw, on a worker.
   *
   * @return what ends the wait
   */
  public synchronized EventLoop.Handle resolve(
      String host, Consumer<List<InetAddress>> onFound, Consumer<Exception> onFailure) {
    LookUp known = running.get(host);
    LookUp lookUp = known != null ? known : new LookUp(host);
    if (known == null) {
      lookUp.task = workers.submit(lookUp::run);
      running.put(host, lookUp);
    }
    Waiter waiter = new Waiter(onFound, onFailure);
    lookUp.waiters.add(waiter);
    return () -> lookUp.leave(waiter);
  }

  private record Waiter(Consumer<List<InetAddress>> onFound, Consumer<Exception> onFailure) {}

  private final class LookUp {
    final Set<Waiter> waiters = new LinkedHashSet<>();
    EventLoop.Handle task = () -> {};
    private final String host;
    private boolean begun;

    LookUp(String host) {
      this.host = host;
    }

    void run() {
      synchronized (Resolver.this) {
        begun = true;
      }
      Consumer<Waiter> answer = waiter -> {};
      try {
        List<InetAddress> found = List.of(InetAddress.getAllByName(host));
        answer = waiter -> waiter.onFound().accept(found);
      } catch (UnknownHostException | RuntimeException e) {
        answer = waiter -> waiter.onFailure().accept(e);
      } finally {
        end().forEach(answer);
      }
    }

    private List<Waiter> end() {
      synchronized (Resolver.this) {
        running.remove(host, this);
        return List.copyOf(waiters);
      }
    }

    void leave(Waiter waiter) {
      synchronized (Resolver.this) {
        if (waiters.remove(waiter) && waiters.isEmpty() && !begun) {
          running.remove(host, this);
          task.cancel();
        }
      }
    }
  }
}
