package io.penstock;

import java.util.Optional;

/** What an endpoint's transport does in one step. Larger work is segmented, never refused. */
public interface Capabilities {
  /** Returns the most bytes of the {@link Tier#SHORT} tier. */
  int maxShort();

  /** Returns the most bytes of one {@link Tier#BCOPY} segment. */
  int maxBcopy();

  /** Returns the most bytes of one {@link Tier#ZCOPY} segment. */
  int maxZcopy();

  /** Returns the most slices of one {@link Tier#ZCOPY} segment. */
  int maxGather();

  /**
   * Returns the window that the peer gives each id at first, in bytes. A message that costs more is
   * large.
   */
  int window();

  /** Returns the longest message that the peer takes. A longer one fails with {@code TOO_LARGE}. */
  int maxMessageSize();

  /**
   * Returns whether the owner's progress thread runs operations of this kind, on regions that are
   * neither {@code shared()} nor {@code deviceAtomics()}.
   */
  boolean isRelayed(Kind kind);

  /** Returns why this kind is relayed, with the remedy if there is one; empty if it is not. */
  Optional<String> relayReason(Kind kind);
}
