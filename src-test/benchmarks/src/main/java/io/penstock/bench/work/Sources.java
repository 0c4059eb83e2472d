package io.penstock.bench.work;

import reactor.core.publisher.Flux;

/** Sources that do not allocate for each item. */
final class Sources {
  private Sources() {}

  /** Emits {@code count} items, going round an array whose length is a power of two. */
  static <T> Flux<T> cycle(T[] items, long count) {
    int mask = items.length - 1;
    return Flux.generate(
        () -> new long[1],
        (emitted, sink) -> {
          if (emitted[0] == count) {
            sink.complete();
          } else {
            sink.next(items[(int) emitted[0]++ & mask]);
          }
          return emitted;
        });
  }
}
