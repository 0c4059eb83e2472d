package io.penstock;

/** A kind of traffic, as {@link Stats} and {@link Capabilities} tell them apart. */
public enum Kind {
  /** Messages sent, on ids and streams. */
  SEND,
  /** Messages that have arrived, on ids and streams. */
  RECEIVE,
  /** Puts that this side made. */
  PUT,
  /** Gets that this side made. */
  GET,
  /** Atomics that this side made. */
  ATOMIC
}
