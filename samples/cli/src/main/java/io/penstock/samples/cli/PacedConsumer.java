package io.penstock.samples.cli;

import io.penstock.Bytes;
import io.penstock.Endpoint;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

/**
 * Consumes messages at a set rate, by asking for no more. All of it runs on the progress thread.
 */
final class PacedConsumer extends BaseSubscriber<Long> {
  /** Takes a rate in messages a second, and answers with the number consumed so far. */
  static final String PACE_ROUTE = "penstock.demo.pace";

  static final int ID = 3;

  /** Demand that the producer has not met is not saved up beyond this. */
  private static final long MAX_OUTSTANDING = 1024;

  private long perSecond;
  private long lastTick = System.nanoTime();
  private double allowance;
  private long requested;
  private long consumed;
  private @Nullable Disposable timer;

  Mono<Long> pace(Endpoint endpoint, long perSecond) {
    this.perSecond = perSecond;
    if (timer == null) {
      endpoint.receive(ID, Bytes::size).subscribe(this);
      timer = endpoint.scheduler().schedulePeriodically(this::tick, 1, 1, TimeUnit.MILLISECONDS);
    }
    return Mono.just(consumed);
  }

  private void tick() {
    long now = System.nanoTime();
    allowance += perSecond * ((now - lastTick) / 1e9);
    lastTick = now;
    long due = Math.min((long) allowance, MAX_OUTSTANDING - (requested - consumed));
    allowance %= 1;
    if (due > 0) {
      requested += due;
      request(due);
    }
  }

  /** Asks for nothing, where the default asks for everything. */
  @Override
  protected void hookOnSubscribe(Subscription subscription) {}

  @Override
  protected void hookOnNext(Long size) {
    consumed++;
  }

  /** The demo's first JVM reports a broken endpoint. */
  @Override
  protected void hookOnError(Throwable error) {}

  @Override
  protected void hookFinally(reactor.core.publisher.SignalType signal) {
    if (timer != null) {
      timer.dispose();
    }
  }
}
