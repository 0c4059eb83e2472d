package io.penstock.internal.codec;

import io.penstock.Bytes;
import io.penstock.Loan;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.memory.Collected;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import java.lang.invoke.VarHandle;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one implementation of {@link Loan}. Its memory may be reused as soon as it is closed, so a
 * number counts only if the loan is still open after the read, and a copy holds the memory while it
 * runs.
 */
public final class DefaultLoan implements Loan {
  private static final Logger LOG = LoggerFactory.getLogger(DefaultLoan.class);
  private static final long WARNING_GAP_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final AtomicLong NEXT_WARNING_NANOS = new AtomicLong(System.nanoTime());

  /** The memory of a loan and of those retained from it. */
  private static final class Hold {
    final AtomicInteger users = new AtomicInteger(1);
    final Object owner;
    final Runnable onFreed;

    Hold(Object owner, Runnable onFreed) {
      this.owner = owner;
      this.onFreed = onFreed;
    }

    boolean tryRetain() {
      return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
      if (users.decrementAndGet() == 0) {
        onFreed.run();
      }
    }
  }

  /** Runs once: at the close, or else when the collector has found the loan. */
  private static final class End implements Runnable {
    final Hold hold;
    volatile boolean closed;

    End(Hold hold) {
      this.hold = hold;
    }

    @Override
    public void run() {
      hold.release();
      long due = NEXT_WARNING_NANOS.get();
      long now = System.nanoTime();
      if (!closed
          && now - due >= 0
          && NEXT_WARNING_NANOS.compareAndSet(due, now + WARNING_GAP_NANOS)) {
        LOG.warn(
            "a loan of {} was never closed, and has held its memory until now; close each, also in doOnDiscard",
            hold.owner);
      }
    }
  }

  private final int start;
  private final int length;
  private final End end;
  private final Cleaner.Cleanable cleaning;
  private volatile @Nullable ByteBuffer buffer;

  /**
   * Creates a loan of part of a buffer, whose addresses stay valid while that is reachable.
   *
   * @param owner names it in a warning
   * @param onFreed runs on any thread, once nothing reads the bytes any more
   */
  public DefaultLoan(ByteBuffer buffer, int start, int length, Object owner, Runnable onFreed) {
    this(buffer, start, length, new Hold(owner, onFreed));
  }

  private DefaultLoan(ByteBuffer buffer, int start, int length, Hold hold) {
    this.buffer = buffer;
    this.start = start;
    this.length = length;
    end = new End(hold);
    cleaning = Collected.CLEANER.register(this, end);
  }

  /** Returns a loan of a copy, which counts nowhere. */
  public static Loan copyOf(Bytes bytes) {
    byte[] copy = bytes.toArray();
    return new DefaultLoan(ByteBuffer.wrap(copy), 0, copy.length, "a copy", () -> {});
  }

  private ByteBuffer open() {
    ByteBuffer bytes = buffer;
    if (bytes == null) {
      throw closed();
    }
    return bytes;
  }

  private static PenstockException closed() {
    return new PenstockException(
        Reason.ILLEGAL_STATE, "this loan is closed; copy what you need before, or retain it again");
  }

  private int locate(long at, int count) {
    return start + (int) Objects.checkFromIndexSize(at, count, length);
  }

  private long confirm(ByteBuffer source, long value) {
    try {
      VarHandle.acquireFence();
      open();
      return value;
    } finally {
      Reference.reachabilityFence(source);
    }
  }

  /** Returns the buffer, and adds a user that the caller must release. */
  private ByteBuffer enter() {
    ByteBuffer bytes = open();
    if (!end.hold.tryRetain()) {
      throw closed();
    }
    return bytes;
  }

  @Override
  public long size() {
    open();
    return length;
  }

  @Override
  public byte getByte(long at) {
    ByteBuffer bytes = open();
    return (byte) confirm(bytes, bytes.get(locate(at, 1)));
  }

  @Override
  public int getInt(long at) {
    ByteBuffer bytes = open();
    return (int) confirm(bytes, Words.getInt(bytes, locate(at, Integer.BYTES)));
  }

  @Override
  public long getLong(long at) {
    ByteBuffer bytes = open();
    return confirm(bytes, Words.getLong(bytes, locate(at, Long.BYTES)));
  }

  @Override
  public void get(long at, byte[] into, int offset, int count) {
    get(at, ByteBuffer.wrap(into, offset, count));
  }

  @Override
  public void get(long at, ByteBuffer into) {
    ByteBuffer bytes = enter();
    try {
      into.put(into.position(), bytes, locate(at, into.remaining()), into.remaining());
    } finally {
      end.hold.release();
    }
  }

  @Override
  public Loan retain() {
    return new DefaultLoan(enter(), start, length, end.hold);
  }

  @Override
  public void close() {
    buffer = null;
    end.closed = true;
    cleaning.clean();
  }

  @Override
  public String toString() {
    return "Loan[" + Sizes.format(length) + (buffer == null ? ", closed]" : "]");
  }
}
