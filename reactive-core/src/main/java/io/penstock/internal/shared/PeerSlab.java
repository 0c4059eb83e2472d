package io.penstock.internal.shared;

import io.penstock.internal.memory.Collected;
import io.penstock.spi.os.Mapping;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/** A peer's slab, mapped here for as long as the peer wants it or a message in it is in use. */
final class PeerSlab {

  final ByteBuffer bytes;
  private final Mapping mapping;
  private final Cleaner.Cleanable cleaning;
  private final AtomicInteger users = new AtomicInteger(1);

  /** Whether a loan was made of it, whose readers may race with its close. */
  volatile boolean lent;

  PeerSlab(Mapping mapping, int size) {
    this.mapping = mapping;
    bytes = mapping.view(0, size);
    cleaning = Collected.CLEANER.register(bytes, mapping::unmap);
  }

  /** Returns whether it has a user besides its table. */
  boolean hasMessages() {
    return users.get() > 1;
  }

  void retain() {
    users.incrementAndGet();
  }

  void release() {
    if (users.decrementAndGet() > 0) {
      return;
    }
    if (lent) {
      // The addresses stay until the collector has found that nobody can read them.
      try {
        mapping.dropPages();
      } finally {
        Reference.reachabilityFence(bytes);
      }
    } else {
      cleaning.clean();
    }
  }
}
