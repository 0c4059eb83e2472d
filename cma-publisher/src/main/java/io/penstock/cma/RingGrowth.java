package io.penstock.cma;

import io.penstock.spi.EventLoop;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lengthens the laps of a ring that is written fast, and gives the pages back when that is over.
 *
 * <p>In a short lap the writer comes back to lines that the reader's core still holds, and waits
 * for each. After a long one, that core has dropped them. Short packets are faster in a short lap,
 * and so are two sides that take turns.
 */
final class RingGrowth implements RingWriter.Growth {
  /** A lap is busy if it went at 250 MB/s or more. */
  private static final int BUSY_NANOS_PER_BYTE = 4;

  /** And if its packets had this length, on average. */
  private static final int BUSY_PACKET = 2048;

  /** A ring stays long while it has a busy lap within each such time. */
  private static final long REVIEW_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The ring's memory. */
  interface Pages {
    void free(int from, int to);
  }

  private final EventLoop loop;
  private final Semaphore nodeMemory;
  private final Pages pages;
  private int end = RingLayout.SMALL;

  /** Up to where the ring may have pages. The node's memory pays for all beyond a short lap. */
  private int touched = RingLayout.SMALL;

  private long lapStartNanos;
  private boolean wasBusy;
  private EventLoop.@Nullable Handle review;

  RingGrowth(EventLoop loop, Semaphore nodeMemory, Pages pages) {
    this.loop = loop;
    this.nodeMemory = nodeMemory;
    this.pages = pages;
    lapStartNanos = loop.nanoTime();
  }

  @Override
  public void onLapEnd(RingWriter writer, int packets, int answers) {
    long now = loop.nanoTime();
    boolean busy =
        packets <= end / BUSY_PACKET
            && 4 * answers <= 3 * packets
            && now - lapStartNanos <= (long) end * BUSY_NANOS_PER_BYTE;
    wasBusy |= busy;
    if (!busy || end == RingLayout.SIZE || !nodeMemory.tryAcquire(Math.max(0, 2 * end - touched))) {
      lapStartNanos = now;
      return;
    }
    end *= 2;
    touched = Math.max(touched, end);
    writer.endLapsAt(end);
    if (review == null) {
      reviewLater(writer);
    }
  }

  private void reviewLater(RingWriter writer) {
    review = loop.schedule(REVIEW_NANOS, () -> review(writer));
  }

  /** A silent writer leaves a long lap with its next heartbeat, and the reader follows it there. */
  private void review(RingWriter writer) {
    review = null;
    if (writer.isSmall()) {
      pages.free(RingLayout.SMALL, touched);
      close();
      return;
    }
    if (!wasBusy) {
      end = RingLayout.SMALL;
      writer.endLapsAt(end);
    }
    wasBusy = false;
    reviewLater(writer);
  }

  /** Gives the node its memory back. */
  void close() {
    if (review != null) {
      review.cancel();
      review = null;
    }
    nodeMemory.release(touched - RingLayout.SMALL);
    touched = RingLayout.SMALL;
  }
}
