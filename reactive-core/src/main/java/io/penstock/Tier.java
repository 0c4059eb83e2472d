package io.penstock;

/** How data reaches the transport. The library picks by argument and size. */
public enum Tier {
  /** An array of at most {@link Capabilities#maxShort} bytes, a get of as few, or an atomic. */
  SHORT,
  /**
   * Copied or encoded through the transport's buffer: longer arrays, values, and relayed slices.
   */
  BCOPY,
  /** Slices that the kernel, the card or a mapping reads or writes in place. */
  ZCOPY
}
