package io.penstock;

/** A snapshot of traffic counters. Off the progress thread they may trail by a moment. */
public interface Stats {
  /** Returns the finished operations of a kind in a tier. */
  long operations(Kind kind, Tier tier);

  /** Returns the finished operations of a kind. */
  long operations(Kind kind);

  /** Returns the payload bytes of a kind in a tier. */
  long bytes(Kind kind, Tier tier);

  /** Returns the payload bytes of a kind. */
  long bytes(Kind kind);

  /** Returns how many operations met {@link Status#NO_RESOURCE}. */
  long noResourceCount();

  /** Returns how many operations wait in the pending queue. */
  int pendingDepth();

  /** Returns how many requests, streams and channels are open, whichever side opened them. */
  int openStreams();

  /** Returns how many native calls the transport made to post, poll for and signal work. */
  long nativeCalls();
}
