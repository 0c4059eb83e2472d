package io.penstock.internal.pending;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Encoder;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.operation.Payload;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How far one posting of an operation or message has got, from its caller to its end. Its data is
 * in its {@link Payload}. Records are reused.
 */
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

  /** Decodes the bytes of a get where they lie. */
  public interface Reader {
    boolean decodes();

    /** Returns whether it may run on this thread, now. */
    boolean mayRead();

    /** Runs the program's decoder, which like an encoder cannot touch the endpoint meanwhile. */
    void read(ByteBuffer bytes, int at, int length);
  }

  /** The error of an operation that was cancelled or purged. No subscriber ever sees it. */
  @SuppressWarnings("StaticAssignmentOfThrowable") // A marker, never thrown.
  public static final PenstockException WITHDRAWN =
      new PenstockException(Reason.CANCELLED, "withdrawn from the pending queue");

  private static final Tier[] TIERS = Tier.values();

  private final Payload data = new Payload();
  private @Nullable DefaultOperation description;

  // These two are ordinals. A recycled operation is old to the collector, which makes each store
  // of a reference cost a fence.
  private int state = State.NEW.ordinal();
  private int tier = Tier.BCOPY.ordinal();

  private long result;
  private int segments;

  private @Nullable PenstockException error;

  @Nullable Owner owner;
  @Nullable SendLane lane;
  @Nullable InFlightOperation previous;
  @Nullable InFlightOperation next;
  Barriers.@Nullable Epoch epoch;
  long sequence;

  /** Whether a source was asked for it. Demand bounds those, so the pending queue refuses none. */
  boolean requested;

  /** The length of the metadata that waits with it. */
  int metadataLength;

  /** Who counts this on its way to the progress thread. */
  @Nullable Handoff handoff;

  private @Nullable Consumer<Object> onUnsent;

  /** Whether the peer may have seen any of it. A large message is started long before that. */
  private boolean begun;

  public InFlightOperation() {}

  boolean is(State wanted) {
    return state == wanted.ordinal();
  }

  void enter(State next) {
    state = next.ordinal();
  }

  /**
   * Takes an operation's data, and keeps its memory valid. A fault becomes the operation's error.
   */
  public InFlightOperation load(DefaultOperation operation) {
    return load(operation, true);
  }

  /** Like {@link #load}, for an operation that is only asked about. */
  InFlightOperation describe(DefaultOperation operation) {
    return load(operation, false);
  }

  private InFlightOperation load(DefaultOperation operation, boolean retain) {
    description = operation;
    try {
      data.load(operation, retain);
    } catch (PenstockException e) {
      error = e;
    }
    return this;
  }

  /** Takes a message that is no {@link Operation}. A fault becomes the operation's error. */
  public <T> InFlightOperation load(T message, Encoder<? super T> codec) {
    try {
      data.load(message, codec);
    } catch (PenstockException e) {
      error = e;
    }
    return this;
  }

  /**
   * Lets go of what the program gave, for one that has no completion that would name it. A value
   * would otherwise stay beside its encoded copy, and a refused message until its subscriber has
   * heard.
   */
  void keepOnlyPayload() {
    description = description().withoutData();
  }

  public DefaultOperation description() {
    return requireNonNull(description);
  }

  public Payload data() {
    return data;
  }

  Operation.Type type() {
    return description == null ? Operation.Type.SEND : description.type();
  }

  /** Counts the metadata that leaves with this message among the bytes that wait. */
  public InFlightOperation withMetadata(int length) {
    metadataLength = length;
    return this;
  }

  public boolean hasDescription() {
    return description != null;
  }

  /** Marks a message that a source or a handler was asked for, which is therefore never refused. */
  public InFlightOperation asRequested() {
    requested = true;
    return this;
  }

  /**
   * Sets who gets its value back should that be neither encoded nor sent; see {@link
   * Sender#discarder}.
   */
  public InFlightOperation onUnsent(Consumer<Object> discarder) {
    onUnsent = discarder;
    return this;
  }

  /** Notes that the lane has done something that cannot be undone. */
  public void begin() {
    begun = true;
  }

  public boolean isBegun() {
    return begun;
  }

  /** Returns who would decode this get in place, if anybody. */
  public @Nullable Reader reader() {
    return owner instanceof Reader reader && reader.decodes() ? reader : null;
  }

  /** Returns its place in the order of its endpoint's operations. */
  public long sequence() {
    return sequence;
  }

  public Tier tier() {
    return TIERS[tier];
  }

  public void tier(Tier used) {
    tier = used.ordinal();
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
      if (is(State.POSTED)) {
        finish(State.FINISHED);
      } else if (lane != null) {
        lane.onSegmentsDone();
      }
    }
  }

  /** Notes that nothing more will be posted. */
  void leaveLane() {
    if (!is(State.STARTED)) {
      finish(State.DROPPED);
    } else if (segments == 0) {
      finish(State.FINISHED);
    } else {
      enter(State.POSTED);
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
    Object given = data.given();
    if (given != null && onUnsent != null && (!is(State.FINISHED) || error != null)) {
      onUnsent.accept(given);
    }
    data.release();
  }

  /** The owner hears last, because it may recycle this record; and even on a full heap. */
  private void finish(State end) {
    enter(end);
    discard();
    if (epoch != null) {
      epoch.unfinished--;
      epoch = null;
    }
    try {
      if (lane != null) {
        lane.finished(this);
      }
    } finally {
      requireNonNull(owner).onFinished(this);
    }
  }

  public boolean isFinished() {
    return is(State.FINISHED) || is(State.DROPPED);
  }

  /** Returns whether its owner has heard {@link Owner#onStarted}. */
  public boolean hasStarted() {
    return is(State.STARTED) || is(State.POSTED) || is(State.FINISHED);
  }

  public Completion completion() {
    return description().outcome(error, result);
  }

  /** Makes finished work as good as new. */
  void clear() {
    data.clear();
    description = null;
    owner = null;
    onUnsent = null;
    lane = null;
    error = null;
    result = 0;
    segments = 0;
    tier(Tier.BCOPY);
    enter(State.NEW);
    begun = false;
    metadataLength = 0;
    requested = false;
  }
}
