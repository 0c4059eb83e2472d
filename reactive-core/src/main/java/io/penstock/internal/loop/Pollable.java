package io.penstock.internal.loop;

/** Something that a {@link ProgressLoop} polls while it is busy, and arms when it falls silent. */
public abstract class Pollable {
  boolean active;
  boolean worked;
  long lastWorkNanos;

  /** Does a bounded batch of work, and returns more than 0 if more is likely to follow soon. */
  protected abstract int progress();

  /**
   * Prepares for a time without polls, which {@link ProgressLoop#activate} ends.
   *
   * @return false if there is work already
   */
  protected abstract boolean arm();
}
