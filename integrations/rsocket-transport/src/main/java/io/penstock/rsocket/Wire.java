package io.penstock.rsocket;

import io.penstock.Capabilities;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * How RSocket travels on an endpoint.
 *
 * <p>The client sends a greeting on one id, and the server answers with the same. Frames then go on
 * another id. A short frame is one message. A long one is cut into parts, so that each is written
 * straight into a packet: the first part starts with the frame's length, with the top bit set. No
 * whole frame starts like that, since RSocket reserves that bit of its stream id.
 */
final class Wire {
  static final int GREETING_ID = 254;
  static final int FRAME_ID = 255;

  /** The bytes of the big-endian length that starts a long frame. */
  static final int LENGTH_BYTES = Integer.BYTES;

  static final int LONG_FRAME = Integer.MIN_VALUE;

  /** Two of these fill a packet of {@code cma}. */
  private static final int MAX_PART = (16 << 10) - 32;

  private static final String GREETING = "RSocket over Penstock 1";

  private Wire() {}

  static byte[] greeting() {
    return GREETING.getBytes(StandardCharsets.US_ASCII);
  }

  static boolean isGreeting(byte[] message) {
    return Arrays.equals(message, greeting());
  }

  /** Returns the longest message to send, such that a few fit the peer's window. */
  static int maxPart(Capabilities peer) {
    return Math.min(MAX_PART, Math.min(peer.window() / 4, peer.maxMessageSize()));
  }
}
