package io.penstock.spi;

import io.penstock.PenstockException;
import java.nio.ByteBuffer;

/** What a {@link Link} reports to core. */
public interface LinkEvents {
  /** Handles a packet, whose bytes are valid until the call returns. */
  void onPacket(ByteBuffer buffer, int offset, int length);

  /** Notes that the oldest {@code count} posted transfers have succeeded. */
  void onCompleted(int count);

  /**
   * Ends the endpoint, after all packets that arrived were reported. Any failed transfer does so.
   */
  void onClosed(PenstockException cause);

  /** Asks to be polled. Cheap, and allowed at any time on the progress thread. */
  void wake();
}
