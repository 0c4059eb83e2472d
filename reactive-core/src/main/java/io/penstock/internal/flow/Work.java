package io.penstock.internal.flow;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.memory.ArrayCodec;
import io.penstock.internal.memory.Cursor;
import io.penstock.internal.memory.Gather;
import io.penstock.internal.memory.Window;
import io.penstock.internal.sys.Sizes;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One run of an operation, from admission to its end. It is <i>queued</i> until a lane does
 * something that cannot be undone, then <i>started</i>; it is <i>issued</i> once it has left its
 * lane, and finishes when its last segment has.
 */
public final class Work {
  /**
   * Who waits for work. These calls come from deep inside dispatch, so they must run no user code.
   */
  public interface Owner {
    /** Returns whether queued work of this owner may start. */
    default boolean hasRoom() {
      return true;
    }

    /** Returns whether its subscriber has cancelled, which may not have been acted on yet. */
    default boolean isCancelled() {
      return false;
    }

    default void onStarted(Work work) {}

    void onFinished(Work work);
  }

  /** The error of work that was cancelled or purged. No subscriber ever sees it. */
  @SuppressWarnings("StaticAssignmentOfThrowable") // A marker, never thrown.
  public static final PenstockException WITHDRAWN =
      new PenstockException(Reason.CANCELLED, "withdrawn from the pending queue");

  private static final int MAX_KEPT_COPY = 512;

  private final Cursor data = new Cursor();
  private @Nullable Op op;
  private @Nullable Object value;
  private @Nullable Encoder<Object> encoder;
  private byte @Nullable [] copy;
  private boolean encoded;
  private boolean retained;
  private Tier tier = Tier.BCOPY;
  private long result;
  private int segments;
  private boolean issued;
  private boolean finished;
  private @Nullable PenstockException error;

  @Nullable Owner owner;
  @Nullable Lane lane;
  @Nullable Work previous;
  @Nullable Work next;
  Barriers.@Nullable Epoch epoch;
  long sequence;
  boolean linked;
  boolean begun;
  boolean started;

  public Work() {}

  /** Takes an operation's data, and keeps its memory valid. A fault becomes the work's error. */
  public Work load(Op operation) {
    describe(operation);
    Gather gather = data.gather();
    if (gather != null && error == null) {
      try {
        gather.retain();
        retained = true;
      } catch (PenstockException e) {
        error = e;
      }
    }
    return this;
  }

  /** Like {@link #load}, for work that is only asked about. */
  Work describe(Op operation) {
    op = operation;
    if (operation.data instanceof Gather gather) {
      data.reset(gather, gather.length());
      try {
        gather.check(operation.type == Op.Type.GET);
      } catch (PenstockException e) {
        error = e;
      }
    } else if (operation.data instanceof byte[] array) {
      data.reset(array, array.length);
    } else if (operation.data instanceof Op.Encoded<?> pair) {
      load(pair);
    } else {
      data.reset(
          operation.type == Op.Type.GET
              ? (int) operation.operand()
              : operation.type.isAtomic() ? Long.BYTES : 0);
    }
    return this;
  }

  private <T> void load(Op.Encoded<T> pair) {
    load(pair.value(), pair.encoder());
  }

  /** Takes a message that is no {@link Operation}. A fault becomes the work's error. */
  @SuppressWarnings("unchecked") // The encoder only ever gets the value that it came with.
  public <T> Work load(T message, Encoder<? super T> codec) {
    if (ArrayCodec.is(codec)) {
      data.reset((byte[]) message, ((byte[]) message).length);
      return this;
    }
    try {
      data.reset(Window.size(message, codec));
      value = message;
      encoder = (Encoder<Object>) codec;
      encoded = true;
    } catch (PenstockException e) {
      error = e;
    }
    return this;
  }

  public Op op() {
    return requireNonNull(op);
  }

  public Cursor data() {
    return data;
  }

  /** Returns whether the data is a plain array, which is what the short tier carries. */
  public boolean isArray() {
    return !encoded && data.gather() == null;
  }

  long copyLength() {
    return encoded ? data.length() : 0;
  }

  /** Runs the encoder, if it has not run yet, into a copy that the work keeps. */
  public void materialize(Window window) {
    if (value == null || encoder == null) {
      return;
    }
    int length = (int) data.length();
    byte[] into = copy != null && copy.length >= length ? copy : newArray(length);
    copy = into;
    window.encode(value, encoder, into, 0, length);
    value = null;
    data.reset(into, length);
  }

  /** Allocates an array, or throws an error that fails one operation and not the thread. */
  public static byte[] newArray(int length) {
    try {
      return new byte[length];
    } catch (OutOfMemoryError e) {
      throw new PenstockException(
          Reason.OUT_OF_RESOURCES,
          "the heap has no room for "
              + Sizes.format(length)
              + "; raise -Xmx, or use slices of a region",
          e);
    }
  }

  /** Writes the next bytes into a transport's buffer; a whole value is encoded straight into it. */
  public void write(Window window, ByteBuffer into, int at, int count) {
    if (value != null && encoder != null && count == data.length()) {
      window.encode(value, encoder, into, at, count);
      value = null;
      data.reset(count);
      data.skip(count);
    } else {
      materialize(window);
      data.copy(true, into, at, count);
    }
  }

  /** Takes back the last {@link #write}, because the transport refused it after all. */
  public void unwrite(ByteBuffer from, int at, int count) {
    if (data.gather() != null || data.array().length >= data.length()) {
      data.rewind(count);
    } else {
      data.reset(newArray(count), count);
      from.get(at, data.array());
    }
  }

  boolean hasOp() {
    return op != null;
  }

  /** Notes that the lane has done something that cannot be undone. */
  public void begin() {
    begun = true;
  }

  public boolean isBegun() {
    return begun;
  }

  public Tier tier() {
    return tier;
  }

  public void tier(Tier used) {
    tier = used;
  }

  public long result() {
    return result;
  }

  public void result(long found) {
    result = found;
  }

  public @Nullable PenstockException error() {
    return error;
  }

  /** Sets the error, unless there is one. The work still ends the usual way. */
  public void fail(PenstockException cause) {
    if (error == null) {
      error = cause;
    }
  }

  public void segmentPosted() {
    segments++;
  }

  public boolean hasSegments() {
    return segments > 0;
  }

  public void segmentDone() {
    if (--segments == 0) {
      if (issued) {
        finish();
      } else if (lane != null) {
        lane.onSegmentsDone();
      }
    }
  }

  /** Notes that nothing more will be posted. */
  void issue() {
    issued = true;
    if (segments == 0) {
      finish();
    }
  }

  /** Ends work that was never admitted. */
  public void discard() {
    value = null;
    if (retained) {
      retained = false;
      requireNonNull(data.gather()).release();
    }
  }

  private void finish() {
    finished = true;
    discard();
    if (epoch != null) {
      epoch.unfinished--;
      epoch = null;
    }
    if (lane != null) {
      lane.finished(this);
    }
    requireNonNull(owner).onFinished(this);
  }

  boolean isFinished() {
    return finished;
  }

  Completion completion() {
    return op().outcome(error, result);
  }

  /** Makes finished work as good as new. */
  void clear() {
    data.reset(0);
    op = null;
    encoder = null;
    owner = null;
    lane = null;
    error = null;
    result = 0;
    tier = Tier.BCOPY;
    encoded = false;
    issued = false;
    finished = false;
    begun = false;
    started = false;
    if (copy != null && copy.length > MAX_KEPT_COPY) {
      copy = null;
    }
  }
}
