package io.penstock.spark;

import io.penstock.Node;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.Slice;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The regions that gets land in. A new one costs page faults and, over verbs, a registration, so
 * idle ones are kept up to a bound. It never waits: Spark bounds the bytes that are in use.
 */
final class BufferPool {
  private static final long MIN_SIZE = 64 << 10;

  private final Node node;
  private final long maxIdleBytes;

  /** Most recently used first. */
  private final Deque<Region> idle = new ArrayDeque<>();

  private long idleBytes;

  BufferPool(Node node, long maxIdleBytes) {
    this.node = node;
    this.maxIdleBytes = maxIdleBytes;
  }

  /** Returns a buffer with one reference. Sizes are powers of two, so that they recur. */
  synchronized Buffer take(long length) {
    long size = Long.highestOneBit(Math.max(length, MIN_SIZE) - 1) << 1;
    for (Iterator<Region> each = idle.iterator(); each.hasNext(); ) {
      Region region = each.next();
      if (region.size() == size) {
        each.remove();
        idleBytes -= size;
        return new Buffer(region);
      }
    }
    return new Buffer(node.allocate(size, RegionOption.readOnly()));
  }

  private synchronized void recycle(Region region) {
    idle.addFirst(region);
    idleBytes += region.size();
    while (idleBytes > maxIdleBytes) {
      Region oldest = idle.removeLast();
      idleBytes -= oldest.size();
      oldest.close();
    }
  }

  /** A region that goes back to the pool with its last reference. */
  final class Buffer {
    private final Region region;
    private final AtomicInteger references = new AtomicInteger(1);
    private volatile boolean reusable;

    private Buffer(Region region) {
      this.region = region;
      reusable = region.size() <= maxIdleBytes;
    }

    Slice slice(long offset, long length) {
      return region.slice(offset, length);
    }

    /** Adds a reference, unless the last one is gone. */
    boolean tryRetain() {
      return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
      if (references.decrementAndGet() > 0) {
        return;
      }
      if (reusable) {
        recycle(region);
      } else {
        region.close();
      }
    }

    /** Releases after a failure or a cancel, when a get that had started may still write here. */
    void discard() {
      reusable = false;
      release();
    }
  }
}
