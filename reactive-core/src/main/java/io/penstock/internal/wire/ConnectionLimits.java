package io.penstock.internal.wire;

/**
 * What one side tells the other in the handshake, and then holds it to.
 *
 * @param window the credit of each message id, and the most that a stream's grows to
 * @param streamWindow the credit that a stream starts with
 * @param maxMessageSize the longest message that this side takes
 * @param livenessMillis how long this side waits for a sign of life
 */
public record ConnectionLimits(
    int window, int streamWindow, int maxMessageSize, int livenessMillis) {
  public static final int MIN_WINDOW = 64;
  public static final int MAX_WINDOW = 1 << 28;
  public static final int MAX_MESSAGE_SIZE = 1 << 30;
  public static final int MIN_LIVENESS_MILLIS = 10;

  /** Returns whether every value is in its range. */
  public boolean isValid() {
    return window >= MIN_WINDOW
        && window <= MAX_WINDOW
        && streamWindow >= MIN_WINDOW
        && streamWindow <= MAX_WINDOW
        && maxMessageSize >= 0
        && maxMessageSize <= MAX_MESSAGE_SIZE
        && livenessMillis >= MIN_LIVENESS_MILLIS;
  }
}
