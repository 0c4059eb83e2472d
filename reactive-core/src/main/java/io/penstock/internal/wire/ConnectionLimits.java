package io.penstock.internal.wire;

/**
 * What one side tells the other in the handshake, and then holds it to. A peer of release 0.1.0
 * announces the first four alone, and the others are then 0.
 *
 * @param window the credit that each message id starts with; a message that costs more is large
 * @param streamWindow the credit that a stream starts with
 * @param maxMessageSize the longest message that this side takes
 * @param livenessMillis how long this side waits for a sign of life
 * @param endpointCredit the credit that all calls may borrow from at first
 * @param maxWindow the most that any window grows to
 * @param maxOffers how many offers an id may have open
 */
public record ConnectionLimits(
    int window,
    int streamWindow,
    int maxMessageSize,
    int livenessMillis,
    int endpointCredit,
    int maxWindow,
    int maxOffers) {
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
        && livenessMillis >= MIN_LIVENESS_MILLIS
        && (maxWindow == 0
            || (maxWindow >= window
                && maxWindow <= MAX_WINDOW
                && endpointCredit >= 0
                && endpointCredit <= maxWindow
                && maxOffers >= 0));
  }

  /** Returns whether this side knows endpoint credit, windows that shrink, and several offers. */
  public boolean isElastic() {
    return maxWindow > 0;
  }

  /**
   * Returns these limits as they hold between this side and a peer: what either lacks, neither
   * uses.
   */
  public ConnectionLimits towards(ConnectionLimits peer) {
    return isElastic() && peer.isElastic() ? this : plain();
  }

  /** Returns these limits as release 0.1.0 would announce them. */
  public ConnectionLimits plain() {
    return new ConnectionLimits(window, streamWindow, maxMessageSize, livenessMillis, 0, 0, 0);
  }

  /**
   * Returns whether a {@link Frame#REQUEST} or {@link Frame#REPLY} of this length is paid with the
   * endpoint's credit.
   */
  public boolean borrows(int length) {
    return length > streamWindow - Frame.MESSAGE_CHARGE;
  }

  /** Returns the most that a window grows to. */
  public int windowLimit() {
    return Math.max(window, maxWindow);
  }

  /**
   * Returns how many offers a lane may have open. A stream needs one, since its window grows to fit
   * its items.
   */
  public int offerLimit(int lane) {
    return Frame.isId(lane) ? Math.max(1, maxOffers) : 1;
  }
}
