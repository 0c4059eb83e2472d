package io.penstock.samples.cli;

import io.penstock.Endpoint;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Random;
import java.util.function.IntFunction;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Measures one size against a {@link PerfServer}. Each figure follows a warm-up half as long. */
final class PerfClient implements AutoCloseable {
  /** From this size on, messages go from one region into another. */
  private static final int SLICE_BYTES = 64 * 1024;

  private static final int SLICES_IN_FLIGHT = 8;
  private static final int MAX_BATCH = 1 << 24;
  private static final int MAX_SAMPLES = 1 << 20;

  private final Endpoint endpoint;
  private final int size;
  private final long nanos;
  private final byte[] payload;
  private final Region local;
  private final RemoteRegion remote;

  record Latency(long medianNanos, long p99Nanos) {}

  PerfClient(Endpoint endpoint, int size, Duration time) {
    this.endpoint = endpoint;
    this.size = size;
    nanos = time.toNanos();
    payload = new byte[size];
    new Random().nextBytes(payload);
    remote =
        ask(PerfServer.REGION_ROUTE, size).flatMap(endpoint::attach).blockOptional().orElseThrow();
    local = endpoint.node().allocate(size);
    local.put(0, payload);
  }

  /** Times messages that go out and come back one at a time. */
  Latency roundTrip() {
    long[] samples = new long[MAX_SAMPLES];
    new PingPong(samples, nanos / 2).run();
    int count = new PingPong(samples, nanos).run();
    Arrays.sort(samples, 0, count);
    return new Latency(samples[count / 2], samples[(int) (count * 0.99)]);
  }

  /** Returns the messages a second that the peer has received. */
  double messageRate() {
    return rate(this::messages);
  }

  double putRate() {
    return rate(count -> repeat(Operation.put(remote, 0, local), count));
  }

  /** Returns the gets a second, and checks that they read what a put wrote. */
  double getRate() {
    remote.put(0, payload).block();
    local.put(0, new byte[size]);
    double rate = rate(count -> repeat(Operation.get(remote, 0, local), count));
    if (!Arrays.equals(local.toArray(), payload)) {
      throw new Failure("a get of " + Units.size(size) + " did not return what was put");
    }
    return rate;
  }

  @Override
  public void close() {
    remote.close();
    local.close();
  }

  private Mono<Long> ask(String route, long number) {
    return endpoint
        .request(route, number, Longs.ENCODER, Longs.DECODER)
        .onErrorMap(
            e -> e instanceof PenstockException known && known.reason() == Reason.UNKNOWN_ROUTE,
            e -> new Failure("the peer is not `penstock perf listen`", e));
  }

  private Mono<Void> messages(int count) {
    boolean slices = size >= SLICE_BYTES;
    Mono<Void> sent =
        slices
            ? Flux.range(0, count)
                .flatMap(i -> endpoint.send(PerfServer.BULK_ID, local), SLICES_IN_FLIGHT)
                .then()
            : endpoint.send(PerfServer.BULK_ID, copies(payload, count));
    Mono<Long> received =
        ask(slices ? PerfServer.SCATTER_ROUTE : PerfServer.DECODE_ROUTE, count)
            .filter(bytes -> bytes == (long) count * size)
            .switchIfEmpty(
                Mono.error(
                    () -> new Failure("the peer did not receive as many bytes as were sent")));
    return Mono.when(received, sent);
  }

  private Mono<Void> repeat(Operation operation, int count) {
    return endpoint
        .submit(copies(operation, count))
        .doOnNext(
            completion -> {
              PenstockException error = completion.error();
              if (error != null) {
                throw error;
              }
            })
        .then();
  }

  private static <T> Flux<T> copies(T value, int count) {
    return Flux.fromIterable(Collections.nCopies(count, value));
  }

  /** Grows a batch until starting it costs nothing beside running it, and then times batches. */
  private double rate(IntFunction<Mono<Void>> batch) {
    int count = 1;
    for (long end = System.nanoTime() + nanos / 2; System.nanoTime() - end < 0; ) {
      long start = System.nanoTime();
      batch.apply(count).block();
      if (System.nanoTime() - start < nanos / 16 && count < MAX_BATCH) {
        count *= 2;
      }
    }
    long start = System.nanoTime();
    long done = 0;
    do {
      batch.apply(count).block();
      done += count;
    } while (System.nanoTime() - start < nanos);
    return done / Units.secondsSince(start);
  }

  /** Answers each echo with the next message, on the progress thread. */
  private final class PingPong {
    private final long[] samples;
    private final long end;
    private long sentAt = System.nanoTime();
    private int count;

    PingPong(long[] samples, long duration) {
      this.samples = samples;
      end = sentAt + duration;
    }

    int run() {
      Flux<byte[]> answers =
          endpoint.receive(PerfServer.ECHO_ID, bytes -> payload).takeWhile(echo -> goesOn());
      endpoint.send(PerfServer.ECHO_ID, answers.startWith(Mono.just(payload))).block();
      if (count == 0) {
        throw new Failure("the peer left before it echoed a message");
      }
      return count;
    }

    private boolean goesOn() {
      long now = System.nanoTime();
      samples[count++] = now - sentAt;
      sentAt = now;
      return now - end < 0 && count < samples.length;
    }
  }
}
