package io.penstock.samples.webflux;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.Endpoint;
import io.penstock.Node;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import reactor.blockhound.BlockHound;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.HttpResources;

/**
 * Runs the sample under BlockHound, once that has caught a deliberate block on each thread kind.
 */
public final class Hounded {
  static final String FOUND = "Blocking call";

  private static final ThreadLocal<AtomicBoolean> DELIBERATE = new ThreadLocal<>();

  private Hounded() {}

  public static void main(String[] args) throws Exception {
    BlockHound.install(
        hound ->
            hound.blockingMethodCallback(
                method -> {
                  AtomicBoolean caught = DELIBERATE.get();
                  if (caught != null) {
                    caught.set(true);
                  } else {
                    report(new Error(FOUND + " " + method + " on " + Thread.currentThread()));
                  }
                }));
    Main.main(args);
    try (Node node = Node.create()) {
      Endpoint endpoint =
          node.listen("127.0.0.1:0").flatMap(listener -> node.connect(listener.address())).block();
      boolean progress = catchesOn(endpoint.scheduler());
      boolean netty = catchesOn(Schedulers.fromExecutor(HttpResources.get().onServer(true)));
      System.out.println("BlockHound is watching: " + (progress && netty));
    }
  }

  /** Printing blocks too, so another thread does it. */
  private static void report(Error found) {
    new Thread(() -> found.printStackTrace(System.out)).start();
  }

  private static boolean catchesOn(Scheduler thread) {
    AtomicBoolean caught = new AtomicBoolean();
    Mono.fromRunnable(
            () -> {
              DELIBERATE.set(caught);
              LockSupport.parkNanos(MILLISECONDS.toNanos(1));
              DELIBERATE.remove();
            })
        .subscribeOn(thread)
        .block();
    return caught.get();
  }
}
