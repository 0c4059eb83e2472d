package io.penstock.samples.webflux.engine;

import io.penstock.samples.webflux.common.SampleProperties;
import io.penstock.samples.webflux.protocol.Refusal;
import org.springframework.stereotype.Component;

/** The bytes that blobs and uploads may take together. */
@Component
final class Budget {
  private final long capacity;
  private long used;

  Budget(SampleProperties properties) {
    this.capacity = properties.blobs().capacity().toBytes();
  }

  /** Takes as much as is free between two bounds, and returns how much. */
  synchronized long take(long least, long most) {
    long free = capacity - used;
    if (least > free) {
      throw Refusal.STORE_FULL.because(
          "the store is full: %d of %d bytes are free. Delete blobs, or raise %s"
              .formatted(free, capacity, "penstock.blobs.capacity"));
    }
    long taken = Math.min(most, free);
    used += taken;
    return taken;
  }

  synchronized void giveBack(long bytes) {
    used -= bytes;
  }

  synchronized long used() {
    return used;
  }

  long capacity() {
    return capacity;
  }
}
