package io.penstock.spi;

import java.nio.ByteBuffer;

/**
 * One step of one-sided work, within the link's limits and never empty: a list of local pieces
 * against one remote range. An atomic has one piece of 8 bytes, which receives the word found.
 */
public interface Transfer {
  /** What a transfer does. */
  enum Opcode {
    /** Local pieces to the remote range. */
    PUT,
    /** The remote range to local pieces. */
    GET,
    /** Adds {@link Transfer#operand}. */
    FETCH_ADD,
    /** Sets {@link Transfer#operand} if the word holds {@link Transfer#expected}. */
    COMPARE_AND_SWAP
  }

  /** Returns what to do. */
  Opcode opcode();

  /** Returns the address in the peer. */
  long remoteAddress();

  /** Returns the peer's {@link Registration#remoteKey}. */
  int remoteKey();

  /** Returns an atomic's addend or new value. */
  long operand();

  /** Returns the value that a compare-and-swap expects. */
  long expected();

  /** Returns the sum of the pieces' lengths. */
  int length();

  /** Returns the number of local pieces. */
  int pieces();

  /** Returns a piece's address; 0 where native code is not loaded. */
  long address(int piece);

  /** Returns a piece's length, which is never 0. */
  int length(int piece);

  /** Returns a piece's {@link Registration#localKey}. */
  int localKey(int piece);

  /** Returns whether either end is a file, whose pages can vanish. */
  default boolean mayFault() {
    return false;
  }

  /**
   * Notes, within {@link Link#post}, that a transfer which {@link #mayFault} did. It then completes
   * as if it had succeeded, and only its operation fails. A link that pins memory never calls this.
   */
  default void onFault() {
    throw new UnsupportedOperationException("this transfer cannot fault");
  }

  /** Returns a new buffer over a piece, for links that work without addresses. */
  ByteBuffer buffer(int piece);
}
