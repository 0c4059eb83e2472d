package io.penstock.internal.call;

import io.penstock.PenstockException;
import io.penstock.internal.wire.Frame;
import org.jspecify.annotations.Nullable;

/**
 * An entry of the {@link CallTable}: a {@link CallStream}, or the record of a request that was one
 * frame.
 */
interface OpenCall {
  int id();

  /** Returns its route. Any thread may call this. */
  String route();

  /** Returns the length of the metadata that the peer sent with it. */
  default int metadataLength() {
    return 0;
  }

  /**
   * Returns the call as a stream, which it becomes if need be; null if it takes no more messages.
   */
  @Nullable CallStream asStream();

  /** Handles a frame of a type from {@link Frame#DEMAND} to {@link Frame#ERROR}. */
  void onFrame(Frame frame);

  /** Returns whether it has anything more to send or to expect. */
  default boolean isActive() {
    return true;
  }

  /** Ends an active call because the endpoint closes, and tells the peer. */
  void cut(PenstockException cause);

  /**
   * Ends it without a word. Its subscriber gets the error at once, or after the messages that wait.
   */
  void abort(Throwable error, boolean atOnce);
}
