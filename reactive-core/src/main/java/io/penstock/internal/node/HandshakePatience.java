package io.penstock.internal.node;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * How long a listener that is full bears with an unfinished handshake, while other clients wait in
 * the kernel's queue. It belongs to the listener's progress thread.
 */
final class HandshakePatience {
  /** A client speaks as soon as it has connected, so this allows for a pause or a lost packet. */
  private static final long SILENT_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** At this pace, 256 places clear a full queue of 4,096 within a second. */
  private static final long SILENT_IN_A_FLOOD_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final long ampleNanos;
  private final int places;
  private int droppedInARow;
  private long lastDropNanos;

  HandshakePatience(Duration connectTimeout, int places) {
    ampleNanos = connectTimeout.toNanos() / 2;
    this.places = places;
  }

  /** Returns the age from which any handshake may be dropped. */
  long ampleNanos() {
    return ampleNanos;
  }

  /**
   * Returns the age from which a silent one may be. Once as many were dropped in a row as there are
   * places, it is a flood: newcomers have waited in the queue, and a real client's bytes are there.
   */
  long silentNanos(long now) {
    return droppedInARow >= places && isInARow(now) ? SILENT_IN_A_FLOOD_NANOS : SILENT_NANOS;
  }

  void onDropped(long now) {
    droppedInARow = isInARow(now) ? Math.min(droppedInARow + 1, places) : 1;
    lastDropNanos = now;
  }

  private boolean isInARow(long now) {
    return now - lastDropNanos < SILENT_NANOS;
  }
}
