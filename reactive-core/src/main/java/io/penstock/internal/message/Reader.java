package io.penstock.internal.message;

import io.penstock.PenstockException;
import io.penstock.internal.progress.Outlet;
import io.penstock.internal.progress.ProgressLoop;
import io.penstock.internal.sys.Words;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * A subscriber's claim on an {@link Inbox}.
 *
 * @param <T> what it emits
 */
public abstract class Reader<T> extends Outlet<T> {
  private @Nullable Inbox inbox;
  private @Nullable Throwable refusal;
  private boolean looked;

  Reader(ProgressLoop loop, CoreSubscriber<? super T> subscriber) {
    super(loop, subscriber);
  }

  /** Returns the inbox to read, on the progress thread, or throws why there is none. */
  protected abstract Inbox find();

  /** Returns whether it can take a message of this length; if not, it has ended with the reason. */
  boolean fits(int length) {
    return true;
  }

  /** Takes a message, which is valid during the call. */
  abstract void take(ByteBuffer buffer, int at, int length);

  /** Takes a message, which is valid during the call. */
  abstract void take(byte[] array, int at, int length);

  /**
   * Takes the messages of a run of frames for as long as it has demand, and returns where it
   * stopped.
   */
  int takeRun(byte[] frames, int start, int end) {
    int length = Frame.length(Words.getLong(frames, start));
    if (!hasDemand() || !fits(length)) {
      return start;
    }
    take(frames, start + Frame.HEADER, length);
    return start + Frame.span(length);
  }

  /** Returns where a large message should go, or null while there is no room for it yet. */
  abstract @Nullable Landing land(Inbox from, Offer offer);

  /** Takes a large message that has arrived whole. */
  abstract void take(Landing landed);

  /** Notes that the large message that it may have been waiting to make room for will not come. */
  void onWithdrawn() {}

  /** Notes that it was cancelled before it looked for its inbox. */
  protected void onNeverAttached() {}

  /** Lets go of what it holds. It may be called more than once. */
  protected void release() {}

  @Override
  protected final void start() {
    looked = true;
    try {
      Inbox found = find();
      found.attach(this);
      inbox = found;
    } catch (PenstockException e) {
      refusal = e;
      signal();
    }
  }

  @Override
  protected final void drain() {
    if (inbox != null) {
      inbox.drain();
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

  /** Gives up the inbox; {@code early} unless it has had all that it came for. */
  final void leave(boolean early) {
    Inbox left = inbox;
    inbox = null;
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
