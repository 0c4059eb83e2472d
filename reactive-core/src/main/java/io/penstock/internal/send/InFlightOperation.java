package io.penstock.internal.send;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Encoder;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.codec.ArrayPool;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.memory.DataCursor;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.memory.SliceList;
import io.penstock.spi.os.Sizes;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One posting of an operation or message, from its caller to its end. Records are reused. */
public final class InFlightOperation {
  /**
   * Where an operation is. The transitions are:
   *
   * <pre>
   * NEW     -> QUEUED    it met NO_RESOURCE, or its lane has earlier operations
   * NEW     -> STARTED   its lane took it at once
   * NEW     -> DROPPED   it is invalid, or a fence, or the endpoint has closed
   * QUEUED  -> STARTED   its lane took it, or tryPost accepted it
   * QUEUED  -> DROPPED   it was cancelled or purged, or the endpoint ended
   * STARTED -> POSTED    its last segment is with the link, or it failed
   * POSTED  -> FINISHED  the link has completed all its segments
   * </pre>
   */
  enum State {
    /** With its caller, or on its way to the progress thread. */
    NEW,
    /** In its lane's pending queue, from which it can be withdrawn. */
    QUEUED,
    /** First in its lane, and beyond its caller's reach. */
    STARTED,
    /** Out of its lane, with segments that the link has not completed. */
    POSTED,
    /** Ended, after it had started. */
    FINISHED,
    /** Ended, without having started. */
    DROPPED
  }

  /**
   * Who waits for an operation. These calls come from deep inside dispatch, so they must run no
   * user code.
   */
  public interface Owner {
    /** Returns whether queued work of this owner may start. */
    default boolean hasRoom() {
      return true;
    }

    /** Returns whether {@link #hasRoom} can ever be false. */
    default boolean canFill() {
      return false;
    }

    /** Returns whether its subscriber has cancelled, which may not have been acted on yet. */
    default boolean isCancelled() {
      return false;
    }

    default void onStarted(InFlightOperation op) {}

    void onFinished(InFlightOperation op);
  }

  /** The error of an operation that was cancelled or purged. No subscriber ever sees it. */
  @SuppressWarnings("StaticAssignmentOfThrowable") // A marker, never thrown.
  public static final PenstockException WITHDRAWN =
      new PenstockException(Reason.CANCELLED, "withdrawn from the pending queue");

  private static final int MAX_KEPT_COPY = 512;

  private final DataCursor data = new DataCursor();
  private @Nullable DefaultOperation description;
  private @Nullable Object value;
  private @Nullable Encoder<Object> encoder;
  private byte @Nullable [] copy;

  /** Where {@link #copy} goes back to, if it is long. */
  private @Nullable ArrayPool pool;

  private @Nullable SliceList retained;
  private Tier tier = Tier.BCOPY;
  private long result;
  private int segments;

  private @Nullable PenstockException error;

  @Nullable Owner owner;
  @Nullable SendLane lane;
  @Nullable InFlightOperation previous;
  @Nullable InFlightOperation next;
  Barriers.@Nullable Epoch epoch;
  long sequence;
  State state = State.NEW;

  /** Whether a source was asked for it. Demand bounds those, so the pending queue refuses none. */
  boolean requested;

  /** Who counts this on its way to the progress thread. */
  @Nullable Handoff handoff;

  /** Whether the peer may have seen any of it. A large message is started long before that. */
  private boolean begun;

  private boolean mayFault;

  public InFlightOperation() {}

  /**
   * Takes an operation's data, and keeps its memory valid. A fault becomes the operation's error.
   */
  public InFlightOperation load(DefaultOperation operation) {
    describe(operation);
    SliceList gather = data.gather();
    if (gather != null && error == null) {
      try {
        gather.retain();
        retained = gather;
      } catch (PenstockException e) {
        error = e;
      }
    }
    return this;
  }

  /** Like {@link #load}, for an operation that is only asked about. */
  InFlightOperation describe(DefaultOperation operation) {
    description = operation;
    if (operation.data instanceof SliceList gather) {
      data.reset(gather, gather.length());
      mayFault = gather.mayFault();
      try {
        gather.check(operation.type == Operation.Type.GET);
      } catch (PenstockException e) {
        error = e;
      }
    } else if (operation.data instanceof byte[] array) {
      data.reset(array, array.length);
    } else if (operation.data instanceof DefaultOperation.Encoded<?> pair) {
      load(pair);
    } else {
      data.reset((int) operation.length());
    }
    return this;
  }

  private <T> void load(DefaultOperation.Encoded<T> pair) {
    load(pair.value(), pair.encoder());
  }

  /** Takes a message that is no {@link Operation}. A fault becomes the operation's error. */
  @SuppressWarnings("unchecked") // The encoder only ever gets the value that it came with.
  public <T> InFlightOperation load(T message, Encoder<? super T> codec) {
    if (ByteArrayCodec.is(codec)) {
      data.reset((byte[]) message, ((byte[]) message).length);
      return this;
    }
    try {
      if (codec instanceof SerializingEncoder<? super T> serializing) {
        byte[] bytes = serializing.serialize(message);
        data.reset(bytes, bytes.length);
      } else {
        data.reset(CodecRunner.size(message, codec));
        value = message;
      }
      encoder = (Encoder<Object>) codec;
    } catch (PenstockException e) {
      error = e;
    }
    return this;
  }

  public DefaultOperation description() {
    return requireNonNull(description);
  }

  public DataCursor data() {
    return data;
  }

  /** Returns whether the data is a plain array, which is what the short tier carries. */
  public boolean isArray() {
    return encoder == null && data.gather() == null;
  }

  /** Returns the bytes that count against the pending queue's bound. */
  long copyLength() {
    return encoder != null && !requested ? data.length() : 0;
  }

  /** Runs the encoder, if it has not run yet, into a copy that the operation keeps. */
  public void materialize(CodecRunner codecs) {
    if (value == null || encoder == null) {
      return;
    }
    int length = (int) data.length();
    byte[] into = roomForCopy(codecs, length);
    codecs.encode(value, encoder, into, 0, length);
    value = null;
    data.reset(into, length);
  }

  /** Copies slices of a file, for a caller that could not take back half of them. */
  void snapshot(CodecRunner codecs) {
    int length = (int) data.length();
    byte[] into = roomForCopy(codecs, length);
    data.copy(true, ByteBuffer.wrap(into), 0, length);
    data.reset(into, length);
  }

  /** Returns whether its local or remote memory is a file. */
  boolean mayFault() {
    return mayFault;
  }

  /** Notes that its remote region is a file. */
  public void expectFault() {
    mayFault = true;
  }

  private byte[] roomForCopy(CodecRunner codecs, int length) {
    if (length >= ArrayPool.MIN_LENGTH) {
      byte[] used = codecs.copies().poll(length);
      copy = used != null ? used : newArray(ArrayPool.capacityFor(length));
      pool = codecs.copies();
    } else if (copy == null || copy.length < length) {
      copy = newArray(length);
    }
    return copy;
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
  public void write(CodecRunner codecs, ByteBuffer into, int at, int count) {
    if (value != null && encoder != null && count == data.length()) {
      codecs.encode(value, encoder, into, at, count);
      value = null;
      data.reset(count);
      data.skip(count);
    } else {
      materialize(codecs);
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

  boolean hasDescription() {
    return description != null;
  }

  /** Marks a message that a source or a handler was asked for, which is therefore never refused. */
  public InFlightOperation asRequested() {
    requested = true;
    return this;
  }

  /** Returns the array that its caller made, or null if the data is something else. */
  public byte @Nullable [] ownArray() {
    return isArray() ? data.array() : null;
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

  /** Sets the error, unless there is one. The operation still ends the usual way. */
  public void fail(PenstockException cause) {
    if (error == null) {
      error = cause;
    }
  }

  /** Like {@link #fail}, for whatever was thrown while its data was moved. */
  public void failWith(Throwable thrown) {
    fail(Memory.failure(thrown));
  }

  public void segmentPosted() {
    segments++;
  }

  public boolean hasSegments() {
    return segments > 0;
  }

  public void segmentDone() {
    if (--segments == 0) {
      if (state == State.POSTED) {
        finish(State.FINISHED);
      } else if (lane != null) {
        lane.onSegmentsDone();
      }
    }
  }

  /** Notes that nothing more will be posted. */
  void leaveLane() {
    if (state != State.STARTED) {
      finish(State.DROPPED);
    } else if (segments == 0) {
      finish(State.FINISHED);
    } else {
      state = State.POSTED;
    }
  }

  /** Ends the way to the progress thread, if there was one. */
  void arrive() {
    if (handoff != null) {
      handoff.onArrived(this);
      handoff = null;
    }
  }

  /** Lets go of the data of an operation that will not be posted. */
  public void discard() {
    arrive();
    value = null;
    if (retained != null) {
      retained.release();
      retained = null;
    }
    if (pool != null) {
      pool.giveBack(requireNonNull(copy));
      pool = null;
      copy = null;
      data.reset((int) data.length());
    }
  }

  /** The owner hears last, because it may recycle this record. */
  private void finish(State end) {
    state = end;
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
    return state == State.FINISHED || state == State.DROPPED;
  }

  /** Returns whether its owner has heard {@link Owner#onStarted}. */
  boolean hasStarted() {
    return state == State.STARTED || state == State.POSTED || state == State.FINISHED;
  }

  Completion completion() {
    return description().outcome(error, result);
  }

  /** Makes finished work as good as new. */
  void clear() {
    data.reset(0);
    description = null;
    encoder = null;
    owner = null;
    lane = null;
    error = null;
    result = 0;
    segments = 0;
    tier = Tier.BCOPY;
    state = State.NEW;
    begun = false;
    mayFault = false;
    requested = false;
    if (copy != null && copy.length > MAX_KEPT_COPY) {
      copy = null;
    }
  }
}
