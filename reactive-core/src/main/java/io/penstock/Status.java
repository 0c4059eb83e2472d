package io.penstock;

/** The answer to an attempt to post or queue an operation. */
public enum Status {
  /** Finished; no completion follows. */
  OK,
  /** Accepted; exactly one completion follows, later. */
  IN_PROGRESS,
  /** No room now; nothing was started. */
  NO_RESOURCE,
  /** Not queued, because a post would be accepted now. */
  BUSY
}
