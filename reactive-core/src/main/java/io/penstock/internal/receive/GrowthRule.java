package io.penstock.internal.receive;

/**
 * When a lane's window has earned more, and how much: from what its reader has taken since it last
 * grew.
 */
final class GrowthRule {
  /** Up to this size a window grows fourfold, and then it doubles. */
  private static final int SMALL_WINDOW = 256 << 10;

  private long consumedBefore;
  private long borrowed;

  private int longest;

  void onBorrowed(int cost) {
    borrowed += cost;
  }

  void onLarge(int length) {
    longest = Math.max(longest, length);
  }

  /**
   * A sender says that it is blocked several times in a round trip, and half a window's use is
   * about one.
   */
  boolean isDue(ReceiveWindow window) {
    return window.consumed() - consumedBefore + borrowed >= window.size() / 2;
  }

  /**
   * Returns the size to grow to, and starts over. What went past the window shows at once how much
   * it lacks.
   */
  long nextSize(ReceiveWindow window) {
    long size = window.size();
    long next = Math.max(size * (size < SMALL_WINDOW ? 4 : 2), 4 * Math.max(borrowed, longest));
    consumedBefore = window.consumed();
    borrowed = 0;

    longest = 0;
    return next;
  }
}
