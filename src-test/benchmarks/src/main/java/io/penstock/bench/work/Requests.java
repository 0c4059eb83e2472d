package io.penstock.bench.work;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The clients of the request rows. Penstock and RSocket are driven by the same code. */
abstract class Requests implements Side {
  private static final int IN_FLIGHT = 64;
  private static final Duration SILENCE = Duration.ofMillis(10);

  /** A connection on which 64 bytes go to a server and come back. */
  interface Caller extends AutoCloseable {
    /** Emits the number in the reply, or {@link Content#DAMAGED}. */
    Mono<Long> call(long number);

    @Override
    void close();
  }

  final Caller caller;
  final Tally tally = new Tally();

  private Requests(Caller caller) {
    this.caller = caller;
  }

  /** Keeps 64 requests in flight, each subscribed from the calling thread. */
  static Side concurrent(Caller caller) {
    return new Concurrent(caller);
  }

  /** Times single requests, each after 10 ms in which nothing happened. */
  static Side afterSilence(Caller caller) {
    AfterSilence side = new AfterSilence(caller);
    // A hundred calls a second would leave the code interpreted, as it is in no real service.
    side.call(new Round(0, 20_000), Duration.ZERO);
    side.call(new Round(0, 4_000), Duration.ofNanos(300_000));
    return side;
  }

  @Override
  public void prepare(Round round) {
    tally.reset(round);
  }

  @Override
  public Map<Metric, Double> check(Round round) {
    tally.verify(round);
    return Map.of();
  }

  @Override
  public void close() {
    caller.close();
  }

  private static final class Concurrent extends Requests {
    private final Semaphore slots = new Semaphore(IN_FLIGHT);
    private volatile @Nullable Throwable failure;

    Concurrent(Caller caller) {
      super(caller);
    }

    @Override
    public void run(Round round) {
      Consumer<Throwable> failed =
          cause -> {
            failure = cause;
            slots.release();
          };
      Runnable completed = slots::release;
      for (long next = round.first(); next < round.end() && failure == null; next++) {
        long number = next;
        slots.acquireUninterruptibly();
        caller.call(number).subscribe(reply -> tally.add(reply == number), failed, completed);
      }
      slots.acquireUninterruptibly(IN_FLIGHT);
      slots.release(IN_FLIGHT);
      if (failure != null) {
        throw new IllegalStateException("a request failed: " + failure, failure);
      }
    }
  }

  private static final class AfterSilence extends Requests {
    private final Latencies latencies = new Latencies();

    AfterSilence(Caller caller) {
      super(caller);
    }

    @Override
    public void run(Round round) {
      call(round, SILENCE);
    }

    private void call(Round round, Duration silence) {
      latencies.reset();
      for (long number = round.first(); number < round.end(); number++) {
        pause(silence);
        long start = System.nanoTime();
        Long reply =
            caller
                .call(number)
                .doOnNext(ignored -> latencies.record(System.nanoTime() - start))
                .block();
        tally.add(reply != null && reply == number);
      }
    }

    private static void pause(Duration time) {
      long end = System.nanoTime() + time.toNanos();
      for (long left = time.toNanos(); left > 0; left = end - System.nanoTime()) {
        LockSupport.parkNanos(left);
      }
    }

    @Override
    public Map<Metric, Double> check(Round round) {
      tally.verify(round);
      return latencies.percentiles();
    }
  }
}
