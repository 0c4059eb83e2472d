package io.penstock.internal.send;

import io.penstock.Encoder;

/**
 * A lane of messages, into which a {@link SendSubscriber} can write without making {@link
 * InFlightOperation}.
 */
public abstract class MessageLane extends SendLane {
  protected MessageLane(SendScheduler scheduler) {
    super(scheduler);
  }

  /** Throws if a message of this length can never be sent. */
  public abstract void check(long length);

  /**
   * Sends a value whole and at once if the lane {@link #isClear} and has room; else does nothing.
   */
  protected abstract <T> boolean trySend(T value, Encoder<? super T> encoder, int length);

  /** Returns about how many messages of this length would be accepted now. */
  protected abstract int room(int length);

  /** Returns how many more bytes are worth queuing behind those that wait. */
  protected long roomBehind(long queuedBytes) {
    return 0;
  }
}
