package io.penstock.internal.flow;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Encoder;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.internal.memory.Gather;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link Operation}. It checks nothing but nulls until it is posted. */
public final class Op implements Operation {
  /** What an operation does. */
  public enum Type {
    SEND,
    PUT,
    GET,
    FETCH_ADD,
    COMPARE_AND_SWAP,
    FENCE;

    public boolean isAtomic() {
      return this == FETCH_ADD || this == COMPARE_AND_SWAP;
    }
  }

  /** A value with its encoder. */
  record Encoded<T>(T value, Encoder<? super T> encoder) {
    Encoded {
      requireNonNull(value, "value");
      requireNonNull(encoder, "encoder");
    }
  }

  private static final Op FENCE = new Op(Type.FENCE, null, 0, null, 0, 0, 0);

  final Type type;

  /** A {@code byte[]}, a {@link Gather}, an {@link Encoded}, or nothing. */
  final @Nullable Object data;

  private final @Nullable RemoteRegion remote;
  private final long target;
  private final long operand;
  private final long expected;
  private final long tag;

  /** Made once, so that reposting allocates nothing. The race on it is harmless. */
  private @Nullable Outcome success;

  private Op(
      Type type,
      @Nullable RemoteRegion remote,
      long target,
      @Nullable Object data,
      long operand,
      long expected,
      long tag) {
    this.type = type;
    this.remote = remote;
    this.target = target;
    this.data = data;
    this.operand = operand;
    this.expected = expected;
    this.tag = tag;
  }

  private static Op oneSided(
      Type type,
      RemoteRegion remote,
      long offset,
      @Nullable Object data,
      long operand,
      long expected) {
    return new Op(type, requireNonNull(remote, "remote"), offset, data, operand, expected, 0);
  }

  public static Op put(RemoteRegion remote, long offset, byte[] data) {
    return oneSided(Type.PUT, remote, offset, requireNonNull(data, "data"), 0, 0);
  }

  public static Op put(RemoteRegion remote, long offset, Slice... gather) {
    return oneSided(Type.PUT, remote, offset, new Gather(gather), 0, 0);
  }

  public static <T> Op put(RemoteRegion remote, long offset, T value, Encoder<? super T> encoder) {
    return oneSided(Type.PUT, remote, offset, new Encoded<>(value, encoder), 0, 0);
  }

  public static Op get(RemoteRegion remote, long offset, Slice... scatter) {
    return oneSided(Type.GET, remote, offset, new Gather(scatter), 0, 0);
  }

  /** Returns a get into an array that is allocated when it starts. */
  public static Op get(RemoteRegion remote, long offset, int length) {
    return oneSided(Type.GET, remote, offset, null, length, 0);
  }

  public static Op fetchAdd(RemoteRegion remote, long offset, long delta) {
    return oneSided(Type.FETCH_ADD, remote, offset, null, delta, 0);
  }

  public static Op compareAndSwap(RemoteRegion remote, long offset, long expected, long value) {
    return oneSided(Type.COMPARE_AND_SWAP, remote, offset, null, value, expected);
  }

  public static Op send(int id, byte[] message) {
    return message(id, requireNonNull(message, "message"));
  }

  public static Op send(int id, Slice... gather) {
    return message(id, new Gather(gather));
  }

  public static <T> Op send(int id, T value, Encoder<? super T> encoder) {
    return message(id, new Encoded<>(value, encoder));
  }

  private static Op message(int id, Object data) {
    return new Op(Type.SEND, null, id, data, 0, 0, 0);
  }

  public static Op fence() {
    return FENCE;
  }

  /** Returns the implementation behind an operation, or throws if a program made its own. */
  static Op of(Operation operation) {
    if (requireNonNull(operation, "operation") instanceof Op op) {
      return op;
    }
    throw new PenstockException(
        Reason.INVALID_ARGUMENT,
        operation.getClass().getName()
            + " is no operation of this library; use Operation's static methods");
  }

  public Type type() {
    return type;
  }

  public RemoteRegion remote() {
    return requireNonNull(remote);
  }

  /** Returns the remote region, or null unless this is a put or a get. */
  public @Nullable RemoteRegion copyTarget() {
    return type == Type.PUT || type == Type.GET ? remote : null;
  }

  /** Returns the local data: a {@code byte[]}, a {@link Gather}, or something else. */
  public @Nullable Object data() {
    return data;
  }

  public long offset() {
    return target;
  }

  public int id() {
    return (int) target;
  }

  /** Returns an atomic's addend or new value, or the length of a get into a new array. */
  public long operand() {
    return operand;
  }

  public long expected() {
    return expected;
  }

  Completion outcome(@Nullable PenstockException error, long value) {
    if (error != null || value != 0) {
      return new Outcome(this, error, value);
    }
    Outcome known = success;
    if (known == null) {
      known = new Outcome(this, null, 0);
      success = known;
    }
    return known;
  }

  @Override
  public Operation withTag(long newTag) {
    return new Op(type, remote, target, data, operand, expected, newTag);
  }

  @Override
  public long tag() {
    return tag;
  }

  @Override
  public String toString() {
    return "Operation["
        + type
        + (type == Type.SEND ? " id " : " offset ")
        + target
        + ", tag "
        + tag
        + "]";
  }

  private record Outcome(Operation operation, @Nullable PenstockException error, long value)
      implements Completion {
    @Override
    public boolean isSuccess() {
      return error == null;
    }
  }
}
