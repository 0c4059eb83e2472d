package io.penstock.internal.receive;

import io.penstock.PenstockException;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.reactor.LoopSubscription;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * A subscriber's claim on a {@link ReceiveLane}.
 *
 * @param <T> what it emits
 */
public abstract class ReceiveSubscription<T> extends LoopSubscription<T> {
  private @Nullable ReceiveLane lane;
  private @Nullable Throwable refusal;
  private boolean looked;

  ReceiveSubscription(ProgressLoop loop, CoreSubscriber<? super T> subscriber) {
    super(loop, subscriber);
  }

  /**
   * Starts whatever brings its messages, on the progress thread. Returns the lane to read, or
   * throws why there is none. Null means that it will {@link #attach} itself if it comes to need
   * one.
   */
  protected abstract @Nullable ReceiveLane begin();

  /** Returns whether it can take a message of this length; if not, it has ended. */
  boolean fits(int length) {
    return true;
  }

  /** Takes a message, which is valid during the call. */
  protected abstract void take(ByteBuffer buffer, int at, int length);

  /** Takes a message, which is valid during the call. */
  abstract void take(byte[] array, int at, int length);

  /**
   * Takes the messages of a batch of frames for as long as it has demand, and returns where it
   * stopped.
   */
  int takeBatch(byte[] frames, int start, int end) {
    int length = Frame.length(Words.getLong(frames, start));
    if (!hasDemand() || !fits(length)) {
      return start;
    }
    take(frames, start + Frame.HEADER, length);
    return start + Frame.span(length);
  }

  /** Returns how many more messages it would take now. */
  abstract long demand();

  /**
   * Returns the slices that it wants its message in, or null if the memory is to be the library's.
   */
  @Nullable SliceList slices() {
    return null;
  }

  /** Returns whether its values are arrays, so that it can {@link #keep} one without a copy. */
  boolean keepsArrays() {
    return false;
  }

  /** Takes a message that fills an array, which is its own from now on. */
  void keep(byte[] message) {
    take(message, 0, message.length);
  }

  /** Takes a large message that has arrived whole. */
  abstract void take(RendezvousBuffer landed);

  /** Notes that it was cancelled before it looked for its lane. */
  protected void onNeverAttached() {}

  /** Lets go of what it holds. It may be called more than once. */
  protected void release() {}

  @Override
  protected final void start() {
    looked = true;
    try {
      ReceiveLane found = begin();
      if (found != null) {
        attach(found);
      }
    } catch (PenstockException e) {
      refusal = e;
      signal();
    }
  }

  protected final void attach(ReceiveLane found) {
    found.attach(this);
    lane = found;
  }

  @Override
  protected final void drain() {
    if (lane != null) {
      lane.drain();
    } else if (refusal != null) {
      fail(refusal);
    }
  }

  @Override
  protected final void stop() {
    if (!looked) {
      looked = true;
      onNeverAttached();
    }
    leave(true);
  }

  /** Gives up the lane; {@code early} unless it has had all that it came for. */
  final void leave(boolean early) {
    ReceiveLane left = lane;
    lane = null;
    release();
    if (left != null) {
      left.detach(this, early);
    }
  }

  /** Emits the one value that this reader came for, and completes. */
  final void finish(T value) {
    leave(false);
    emit(value);
    end(null);
  }
}
