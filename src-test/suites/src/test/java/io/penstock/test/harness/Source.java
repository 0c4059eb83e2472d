package io.penstock.test.harness;

import static io.penstock.test.harness.Payloads.numbered;

import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;

/** Numbered messages, with a record of what was asked of them. */
public final class Source {
  public static final long ENDLESS = Long.MAX_VALUE;

  private final long count;
  private final int length;
  private final AtomicLong requested = new AtomicLong();
  private final AtomicLong largestDemand = new AtomicLong();
  private final AtomicLong emitted = new AtomicLong();
  private volatile boolean cancelled;

  public Source(long count, int length) {
    this.count = count;
    this.length = length;
  }

  public Flux<byte[]> flux() {
    Flux<byte[]> messages =
        Flux.generate(
            () -> 0L,
            (number, sink) -> {
              if (number < count) {
                sink.next(numbered(number, length));
              }
              if (number + 1 >= count) {
                sink.complete();
              }
              return number + 1;
            });
    return messages
        .hide()
        .doOnRequest(
            n -> {
              long total = requested.accumulateAndGet(n, Operators::addCap);
              largestDemand.accumulateAndGet(total - emitted.get(), Math::max);
            })
        .doOnNext(message -> emitted.incrementAndGet())
        .doOnCancel(() -> cancelled = true);
  }

  public long requested() {
    return requested.get();
  }

  /** Returns the most items that were ever requested and not yet emitted. */
  public long largestDemand() {
    return largestDemand.get();
  }

  public long emitted() {
    return emitted.get();
  }

  public boolean isCancelled() {
    return cancelled;
  }
}
