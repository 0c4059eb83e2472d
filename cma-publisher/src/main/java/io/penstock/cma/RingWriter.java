package io.penstock.cma;

import io.penstock.spi.Packet;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;

/**
 * The one writer of a ring. It clears the length after a record before it publishes the record's
 * own, so the reader can poll the next length itself and never needs a shared write position.
 */
final class RingWriter {
  /** Says how long the laps are. */
  interface Growth {
    /**
     * Hears that a writer has come to the end of a lap of so many packets, and may {@link
     * #endLapsAt} a later one. Of those packets, {@code answers} were the first after one from the
     * peer.
     */
    void onLapEnd(RingWriter writer, int packets, int answers);
  }

  private static final int AHEAD = 4 * RingLayout.LINE;

  /** A packet of up to this length that had several frames is likely followed by another such. */
  private static final int MAX_DRAFTED = 2 << 10;

  private final ByteBuffer ring;
  private final Growth growth;

  /**
   * Each line from the index up to here had its length cleared ahead of time. It may not be clear
   * now: a claim can be written beyond what is committed, as by an encoder that then throws.
   */
  private int cleared = RingLayout.RECORDS;

  private long position;
  private int index = RingLayout.RECORDS;
  private int end = RingLayout.SMALL;
  private int packetsInLap;
  private int answersInLap;
  private boolean heard;

  /** The position at which the last lap that went beyond {@link RingLayout#SMALL} ended. */
  private long longLapEnd;

  /** The reader's position when it was last looked at. */
  private long read;

  private boolean refused;

  /** The length of the last claim's first frame. */
  private int firstLength;

  /**
   * Whether the packet is written at {@link RingLayout#DRAFT}, and copied when it is whole. A
   * program's atomic steps lie between the frames of calls, and each would wait until the lines of
   * the frame before it had come from the reader's core. In one copy those waits overlap.
   */
  private boolean drafts;

  RingWriter(ByteBuffer ring, long position, Growth growth) {
    this.ring = ring;
    this.growth = growth;
    this.position = position;
    read = position;
    longLapEnd = position;
  }

  boolean claim(int minLength, Packet packet) {
    // The reader writes the line that holds its position, so that is read only when room is short.
    // A stale position is safe: it can only understate the room.
    if (free() < 2 * RingLayout.span(RingLayout.MAX_PACKET)) {
      look();
    }
    int needed = RingLayout.span(minLength);
    boolean atEnd = toEnd() < needed;
    refused = free() < (atEnd ? RingLayout.wrapSpan(index) + needed : needed);
    if (refused) {
      return false;
    }
    if (atEnd) {
      growth.onLapEnd(this, packetsInLap, answersInLap);
      if (toEnd() < needed) {
        wrap();
      }
    }
    int room = Math.min(free(), toEnd()) - RingLayout.PREFIX;
    firstLength = minLength;
    drafts &= minLength <= MAX_DRAFTED / 4;
    if (drafts) {
      packet.set(ring, RingLayout.DRAFT, Math.min(room, RingLayout.RECORDS - RingLayout.DRAFT));
    } else {
      packet.set(ring, index + RingLayout.PREFIX, Math.min(room, RingLayout.MAX_PACKET));
    }
    return true;
  }

  /** A lap's last line is kept for its {@link RingLayout#WRAP}. */
  private int toEnd() {
    return end - RingLayout.LINE - index;
  }

  private void wrap() {
    position += RingLayout.wrapSpan(index);
    if (index >= RingLayout.SMALL) {
      longLapEnd = position;
    }
    packetsInLap = 0;
    answersInLap = 0;
    cleared = RingLayout.RECORDS;
    publish(RingLayout.WRAP, RingLayout.RECORDS);
  }

  /** Sets where laps end. One that has passed that ends with the next claim. */
  void endLapsAt(int newEnd) {
    end = newEnd;
  }

  /** Returns whether neither side is beyond {@link RingLayout#SMALL}, or will read there. */
  boolean isSmall() {
    return end == RingLayout.SMALL
        && index < end
        && Words.getAcquire(ring, RingLayout.READ_POSITION) - longLapEnd >= 0;
  }

  /** One line always stays free, for the cleared length. */
  private int free() {
    return RingLayout.MAX_UNREAD - RingLayout.LINE - (int) (position - read);
  }

  /** Looks at the reader's position, and returns whether it has moved. */
  private boolean look() {
    long now = Words.getAcquire(ring, RingLayout.READ_POSITION);
    // The peer can write anything here. A position that goes back or passes the writer's would make
    // free() wrong.
    if (now - read < 0 || position - now < 0 || now % RingLayout.LINE != 0) {
      throw RingLayout.corrupt("the impossible read position " + now);
    }
    boolean moved = now != read;
    read = now;
    return moved;
  }

  /** Notes that this side has read something from the peer. */
  void onHeard() {
    heard = true;
  }

  void commit(int length) {
    if (drafts) {
      ring.put(index + RingLayout.PREFIX, ring, RingLayout.DRAFT, length);
    }
    drafts = length >= 3 * firstLength && length > AHEAD && length <= MAX_DRAFTED;
    packetsInLap++;
    answersInLap += heard ? 1 : 0;
    heard = false;
    position += RingLayout.span(length);
    publish(length, index + RingLayout.span(length));
  }

  private void publish(long length, int next) {
    // The next length may still hold bytes of the previous lap, which the reader would take for a
    // record as soon as it has read this one. A line that was cleared ahead is only looked at: a
    // store would have to take it from the reader's core again.
    if (next >= cleared) {
      Words.putLong(ring, next, 0);
      cleared = next + RingLayout.LINE;
    } else if (Words.getLong(ring, next) != 0) {
      Words.putLong(ring, next, 0);
    }
    // This store publishes the record: a reader that acquires the length also sees the packet and
    // the cleared length after it.
    Words.setRelease(ring, index, length);
    index = next;
    // Taking the next lines from the reader's core now keeps that off the next short packet's path.

    for (int ahead = Math.min(AHEAD, Math.min(free(), toEnd()));
        cleared - next <= ahead;
        cleared += RingLayout.LINE) {
      Words.putLong(ring, cleared, 0);
    }
  }

  boolean isAllRead() {
    return Words.getAcquire(ring, RingLayout.READ_POSITION) == position;
  }

  /** Returns whether the last claim was refused, and no room has been noticed since. */
  boolean isWaiting() {
    return refused;
  }

  /** Returns true, once, if room has come free since a refusal. */
  boolean noticeRoom() {
    boolean found = refused && look();
    refused &= !found;
    return found;
  }
}
