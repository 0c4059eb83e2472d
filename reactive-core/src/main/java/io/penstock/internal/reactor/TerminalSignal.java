package io.penstock.internal.reactor;

import io.penstock.PenstockException;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.loop.Recovery;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** An end that happens once, and that any number of subscribers await on a progress thread. */
public final class TerminalSignal {
  private final ProgressLoop loop;
  private final Set<MonoSubscription<Void>> waiters = new LinkedHashSet<>();
  private boolean open;
  private @Nullable Throwable error;

  public TerminalSignal(ProgressLoop loop) {
    this.loop = loop;
  }

  public Mono<Void> await() {
    return Publishers.mono(
        subscriber ->
            new MonoSubscription<Void>(loop, subscriber) {
              @Override
              protected void start() {
                if (open) {
                  tell(this);
                } else {
                  waiters.add(this);
                }
              }

              @Override
              protected void stop() {
                waiters.remove(this);
              }
            }.open(false));
  }

  /**
   * Completes all waiters, present and future, or fails them. Any thread may call this; a repeat
   * must give the same cause.
   */
  public void open(@Nullable Throwable cause) {
    loop.execute(
        new Recovery.Fallible() {
          @Override
          public void run() {
            open = true;
            error = cause;
            waiters.forEach(TerminalSignal.this::tell);
            waiters.clear();
          }

          @Override
          public void onThrown(Throwable noHeap) {
            run();
          }
        });
  }

  private void tell(MonoSubscription<Void> waiter) {
    waiter.resolve(null, error instanceof PenstockException kept ? Errors.copy(kept) : error);
  }
}
