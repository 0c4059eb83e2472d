package io.penstock.samples.webflux.protocol;

import io.penstock.PenstockException;

/** Why the engine says no. Each code is the HTTP status that the gateway answers with. */
public enum Refusal {
  /** An upload's length is not what it announced. */
  WRONG_LENGTH(400),
  /** There is no such blob or upload. */
  NOT_FOUND(404),
  /** The blob is not in the state that the request expects. */
  PRECONDITION_FAILED(412),
  /** The blob is above the size limit. */
  TOO_LARGE(413),
  /** The store has no room, or no name, left. */
  STORE_FULL(507);

  private final int code;

  Refusal(int code) {
    this.code = code;
  }

  /** Returns an error whose code and message reach the caller. */
  public PenstockException because(String message) {
    return PenstockException.application(code, message);
  }
}
