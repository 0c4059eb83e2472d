package io.penstock.cma;

import io.penstock.spi.LinkEvents;
import io.penstock.spi.Packet;
import io.penstock.spi.os.Words;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/**
 * One side's two rings, and the protocol by which it sleeps without missing anything.
 *
 * <p>The sleeper stores what it waits for, and then looks at the rings. The other side changes a
 * ring, and then looks at what is waited for. With a full fence between the two steps on both
 * sides, at least one sees the other's store: either there is no sleep, or the doorbell rings.
 */
final class Rings {
  static final int SIZE = 2 * RingLayout.SIZE;

  private static final long PACKET = 1;
  private static final long ROOM = 2;

  private final ByteBuffer incoming;
  private final ByteBuffer outgoing;
  private final RingWriter writer;
  private final RingReader reader;

  /** What this side has made available since it last looked whether the other sleeps. */
  private long news;

  private boolean armed;

  /** Whether the last poll found nothing, and nothing has been written since. */
  private boolean waiting;

  /** Uses zeroed memory, half of it for each ring. */
  Rings(ByteBuffer memory, boolean connector, RingWriter.Growth growth) {
    int half = memory.capacity() / 2;
    outgoing = memory.slice(connector ? 0 : half, half);
    incoming = memory.slice(connector ? half : 0, half);
    writer = new RingWriter(outgoing, 0, growth);
    reader = new RingReader(incoming, 0);
  }

  boolean claim(int minLength, Packet packet) {
    return writer.claim(minLength, packet);
  }

  void commit(int length) {
    if (length > 0) {
      writer.commit(length);
      news |= PACKET;
      waiting = false;
    }
  }

  /** Spares the peer the doorbell. If it has rung already, that costs one empty poll. */
  void disarm() {
    if (armed) {
      armed = false;
      Words.setRelease(incoming, RingLayout.SLEEP_STATE, 0);
    }
  }

  int poll(LinkEvents events) {
    disarm();
    if (waiting) {
      reader.watch();
    }
    int records = reader.poll(events);
    waiting = records == 0;
    if (records > 0) {
      news |= ROOM;
      writer.onHeard();
    }
    return records;
  }

  /** Returns true, once for each sleep, if the other side sleeps and has reason to wake. */
  boolean mustRing() {
    if (news == 0) {
      return false;
    }
    // The fence below pairs with the one in arm. Taking the state with getAndSet leaves 0 there, so
    // later flushes do not ring again for the same sleep.
    long made = news;
    news = 0;
    VarHandle.fullFence();
    long wanted = Words.getAcquire(outgoing, RingLayout.SLEEP_STATE) & made;
    // A caller that polled may have read the packet, and gone, since it was committed.
    return wanted != 0
        && (wanted != PACKET || !writer.isAllRead())
        && Words.getAndSet(outgoing, RingLayout.SLEEP_STATE, 0) != 0;
  }

  /** Lets the other side sleep on, whatever was committed since the last {@link #mustRing}. */
  void keepQuiet() {
    news &= ~PACKET;
  }

  /** Asks for the doorbell, and returns false if there is work already. */
  boolean arm() {
    // Store, fence, then look. In any other order a packet could come after the look while the
    // other side still saw no sleeper, and nothing would ring.
    armed = true;
    Words.setRelease(incoming, RingLayout.SLEEP_STATE, writer.isWaiting() ? PACKET | ROOM : PACKET);
    VarHandle.fullFence();
    return reader.isEmpty() && !writer.noticeRoom();
  }
}
