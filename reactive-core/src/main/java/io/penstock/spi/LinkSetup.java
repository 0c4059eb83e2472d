package io.penstock.spi;

import java.nio.ByteBuffer;

/** One side of a link that is being set up. */
public interface LinkSetup {
  /** Takes the first step. If it throws, even for a full heap, {@link #abort} follows. */
  default void open() {}

  /** Handles a little-endian message from the peer's {@link SetupChannel#send}. */
  void onMessage(ByteBuffer message);

  /**
   * Frees everything, a link that was offered but not started included, and leaves the handshake's
   * socket alone. Called at most once: when either side fails or the time is up.
   */
  void abort();
}
