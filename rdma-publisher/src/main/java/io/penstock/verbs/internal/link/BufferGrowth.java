package io.penstock.verbs.internal.link;

import io.penstock.PenstockException;
import io.penstock.spi.EventLoop;
import io.penstock.verbs.internal.device.PinnedBuffer;
import io.penstock.verbs.internal.device.ProtectionDomain;
import io.penstock.verbs.internal.device.ReceiveQueue;
import io.penstock.verbs.internal.device.Teardown;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a busy link more pinned buffers, and takes them back when it has become quiet. So a node
 * can have many idle peers, and since no link shares a buffer, none can take another's. The first
 * few links of a process keep theirs, so that a long message after a pause takes one round trip.
 *
 * <p>A device gives a posted buffer back only by filling it. So those of a quiet link go one by
 * one, with its peer's heartbeats.
 */
final class BufferGrowth {
  private static final int EXTRA_RECEIVES = Credit.MOST_PACKETS - Credit.FEWEST_PACKETS;

  private static final Logger LOG = LoggerFactory.getLogger(BufferGrowth.class);

  /** A link is busy if so many packets come or go within {@link #BUSY_NANOS}. */
  private static final int BUSY_PACKETS = 16;

  private static final long BUSY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How long a link keeps its buffers after it was busy, or waits after it could get none. */
  private static final long REVIEW_NANOS = TimeUnit.SECONDS.toNanos(3);

  private static final Semaphore KEEPERS = new Semaphore(16);

  private final ProtectionDomain domain;
  private final EventLoop loop;
  private final Credit credit;
  private final SendRing ring;
  private final Teardown ofRing = new Teardown();
  private final Teardown ofReceives = new Teardown();
  private EventLoop.@Nullable Handle review;
  private int packets;
  private long countedFromNanos;
  private boolean wasBusy;
  private boolean ringIsLong;
  private boolean keeps;

  BufferGrowth(ProtectionDomain domain, EventLoop loop, Credit credit, SendRing ring) {
    this.domain = domain;
    this.loop = loop;
    this.credit = credit;
    this.ring = ring;
    countedFromNanos = loop.nanoTime();
  }

  /**
   * Grows for good, if few links have. It throws if there is no room, since a process with so
   * little could pin no region either, and is better off on another transport.
   */
  void keepIfFew(ReceiveQueue receives) {
    keeps = KEEPERS.tryAcquire();
    if (keeps) {
      grow(receives);
    }
  }

  /** Counts a packet in either direction. */
  void onPacket() {
    if (!wasBusy && ++packets == BUSY_PACKETS) {
      long now = loop.nanoTime();
      wasBusy = now - countedFromNanos < BUSY_NANOS;
      countedFromNanos = now;
      packets = 0;
    }
  }

  /** Notes that a buffer has been read, and posts it again unless it is to go. */
  void onRead(ReceiveQueue receives, long id, boolean packet) {
    if (packet) {
      onPacket();
    }
    if (credit.onRead(packet, receives.isExtra(id))) {
      receives.release(id);
    } else if (receives.retire(id)) {
      ofReceives.run();
    }
  }

  /**
   * Grows or shrinks if that is due, and returns whether there may be new buffers to post. No
   * packet may be under way to the device.
   */
  boolean advance(ReceiveQueue receives, Runnable wake) {
    if (keeps || review != null) {
      return false;
    }
    boolean busy = wasBusy;
    if (busy) {
      wasBusy = false;
      try {
        grow(receives);
      } catch (PenstockException e) {
        LOG.debug("a busy link stays with its few buffers", e);
      }
      review =
          loop.schedule(
              REVIEW_NANOS,
              () -> {
                review = null;
                wake.run();
              });
    } else {
      credit.shrink();
      if (ringIsLong && ring.canChange()) {
        ringIsLong = false;
        ring.shorten(ofRing::run);
      }
    }
    return busy;
  }

  private void grow(ReceiveQueue receives) {
    if (!receives.hasExtra()) {
      receives.extend(pin(EXTRA_RECEIVES * PacketHeader.SLOT_BYTES, true, ofReceives));
    }
    credit.grow(receives.releaseRetired());
    if (!ringIsLong && ring.canChange()) {
      ring.lengthen(pin(SendRing.LONG, false, ofRing));
      ringIsLong = true;
    }
  }

  private PinnedBuffer pin(int size, boolean deviceWrites, Teardown owner) {
    try {
      return PinnedBuffer.allocate(domain, size, deviceWrites, owner);
    } catch (PenstockException e) {
      owner.run();
      throw e;
    }
  }

  /** Frees all, once the device no longer touches it. */
  void close() {
    if (keeps) {
      keeps = false;
      KEEPERS.release();
    }
    if (review != null) {
      review.cancel();
    }
    ofRing.run();
    ofReceives.run();
  }
}
