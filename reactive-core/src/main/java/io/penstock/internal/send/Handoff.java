package io.penstock.internal.send;

import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.wire.MessageBatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Decides whether a caller may post in place, and bounds the operations that are on their way to
 * the progress thread. Thread-safe.
 */
public final class Handoff {
  // A small pending queue must not refuse a burst that would never have waited in it.
  private static final int LEAST_OPERATIONS = 1 << 16;
  private static final long LEAST_BYTES = 1 << 28;

  private final ProgressLoop loop;
  private final QueueLimits limits;
  private final CodecRunner codecs;
  private final MessageBatch batch;
  private final AtomicInteger operations = new AtomicInteger();
  private final AtomicLong bytes = new AtomicLong();

  /** Creates the hand-off of an endpoint whose encoders run in {@code codecs} and {@code batch}. */
  public Handoff(ProgressLoop loop, QueueLimits limits, CodecRunner codecs, MessageBatch batch) {
    this.loop = loop;
    this.limits = limits;
    this.codecs = codecs;
    this.batch = batch;
  }

  /**
   * Returns whether the caller may touch the endpoint's state: on its thread, and not inside an
   * encoder, which runs in the middle of a write.
   */
  public boolean isDirect() {
    return loop.inLoop() && !batch.isRunning() && !codecs.isOpen();
  }

  /** Runs a task now if the caller {@link #isDirect}, and else on the progress thread. */
  public void run(Runnable task) {
    if (isDirect()) {
      task.run();
    } else {
      loop.enqueue(task);
    }
  }

  /**
   * Returns whether an operation may be posted in place; if not, it has been {@linkplain #handOver
   * handed over}.
   */
  public boolean prepare(InFlightOperation op) {
    boolean direct = isDirect();
    if (!direct) {
      handOver(op);
    }
    return direct;
  }

  /**
   * Encodes an operation's value, which its caller may reuse, and counts it until it is posted or
   * discarded. Beyond the bounds, it gets an error.
   */
  public void handOver(InFlightOperation op) {
    try {
      if (!op.requested) {
        count(op);
      }
      if (op.error() == null && !op.isArray()) {
        op.materialize(new CodecRunner(codecs.copies()));
      }
    } catch (PenstockException e) {
      op.fail(e);
    }
  }

  private void count(InFlightOperation op) {
    op.handoff = this;
    int count = operations.incrementAndGet();
    long copied = op.copyLength() == 0 ? 0 : bytes.addAndGet(op.copyLength());
    limits.checkPending(count > LEAST_OPERATIONS ? count : 0, copied > LEAST_BYTES ? copied : 0);
  }

  void onArrived(InFlightOperation op) {
    operations.decrementAndGet();
    if (op.copyLength() > 0) {
      bytes.addAndGet(-op.copyLength());
    }
  }
}
