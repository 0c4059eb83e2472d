package io.penstock.internal.flow;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.memory.Window;
import io.penstock.internal.progress.ProgressLoop;
import io.penstock.internal.sys.Sizes;
import io.penstock.internal.wire.Run;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The sending side of one endpoint: what its lanes and subscriptions share. */
public final class Flow {
  /** Finds an operation's lane. */
  public interface Router {
    /** Returns the lane, or throws if the operation is invalid. It changes nothing. */
    Lane route(Work work);

    /**
     * Runs an operation to its successful end within the call, where that needs no {@link Work}.
     * Otherwise it does nothing, and returns false.
     */
    default boolean tryAtOnce(Op op) {
      return false;
    }
  }

  private static final int MAX_SPARE_WORK = 1024;

  /** Spare work outlasts this many idle trims, so that a short pause costs no allocation. */
  private static final int SPARE_TRIMS = 10;

  private final ProgressLoop loop;
  private final FlowLimits limits;
  private final Runnable wake;
  private final Router router;
  private final Arbiter arbiter;
  private final Barriers barriers;
  private final Lifetime lifetime;
  private final Counters counters = new Counters();
  private final Run run = new Run();
  private final Window encoderWindow = new Window();
  private final ArrayDeque<Work> spare = new ArrayDeque<>();
  private final AtomicInteger handedOver = new AtomicInteger();
  private final AtomicLong handedOverBytes = new AtomicLong();
  private int idleTrims;

  /** Creates the state of an endpoint that is polled soon after each call of {@code wake}. */
  public Flow(
      ProgressLoop loop,
      FlowLimits limits,
      Runnable wake,
      Router router,
      Barriers.Confirmer confirmer) {
    this.loop = loop;
    this.limits = limits;
    this.wake = wake;
    this.router = router;
    lifetime = new Lifetime(wake);
    arbiter = new Arbiter(this, loop);
    barriers = new Barriers(this, confirmer);
  }

  public ProgressLoop loop() {
    return loop;
  }

  public FlowLimits limits() {
    return limits;
  }

  public Arbiter arbiter() {
    return arbiter;
  }

  public Barriers barriers() {
    return barriers;
  }

  public Lifetime lifetime() {
    return lifetime;
  }

  public Counters counters() {
    return counters;
  }

  public Run run() {
    return run;
  }

  public Window encoderWindow() {
    return encoderWindow;
  }

  public void wake() {
    wake.run();
  }

  /** Returns whether the caller may touch this state: on its thread, and not inside an encoder. */
  public boolean isDirect() {
    return loop.inLoop() && !encoderWindow.isOpen() && !run.isRunning();
  }

  Work newWork() {
    Work work = spare.pollLast();
    return work != null ? work : new Work();
  }

  void recycle(Work work) {
    idleTrims = 0;
    if (spare.size() < MAX_SPARE_WORK) {
      work.clear();
      spare.add(work);
    }
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    if (lifetime.isRefusing() || ++idleTrims > SPARE_TRIMS) {
      spare.clear();
    }
    encoderWindow.forget();
  }

  void checkPendingLimits(int operations, long bytes) {
    if (operations > limits.maxPendingOperations()) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          "the pending queue is full at "
              + limits.maxPendingOperations()
              + " operations; send from a Publisher, which is slowed instead, or raise maxPendingOperations");
    }
    if (bytes > limits.maxPendingBytes()) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          "the pending queue would hold more than its "
              + Sizes.format(limits.maxPendingBytes())
              + " of copied data; send from a Publisher or from slices, or raise maxPendingBytes");
    }
  }

  /**
   * Readies work for its way to the progress thread, which must call {@link #takeOver}. That way
   * has the pending queue's bounds, and its default one at least.
   */
  public void handOver(Work work) {
    int operations = handedOver.incrementAndGet();
    long bytes = work.copyLength() == 0 ? 0 : handedOverBytes.addAndGet(work.copyLength());
    if (work.error() == null) {
      try {
        checkPendingLimits(operations > 1 << 16 ? operations : 0, bytes > 1 << 28 ? bytes : 0);
        work.materialize(new Window());
      } catch (PenstockException e) {
        work.fail(e);
      }
    }
  }

  public void takeOver(Work work) {
    handedOver.decrementAndGet();
    if (work.copyLength() > 0) {
      handedOverBytes.addAndGet(-work.copyLength());
    }
  }

  /** Returns an operation's lane, null for a fence, or throws why it cannot run. */
  @Nullable Lane route(Work work) {
    PenstockException error = work.error();
    if (error != null) {
      throw error;
    }
    lifetime.checkRunning();
    return work.op().type == Op.Type.FENCE ? null : router.route(work);
  }

  boolean tryAtOnce(Op op) {
    return router.tryAtOnce(op);
  }

  /** Runs an operation. The owner hears how it ends, perhaps within this call. */
  public void post(Work work, Work.Owner owner) {
    Lane lane = null;
    try {
      lane = route(work);
      if (lane == null) {
        barriers.fence();
      }
    } catch (PenstockException e) {
      work.fail(e);
    }
    postOrFinish(lane, work, owner);
  }

  /** Sends a message on a lane. The owner hears how it ends, perhaps within this call. */
  public void post(MessageLane lane, Work work, Work.Owner owner) {
    try {
      lifetime.checkRunning();
      lane.check(work.data().length());
    } catch (PenstockException e) {
      work.fail(e);
    }
    postOrFinish(work.error() == null ? lane : null, work, owner);
  }

  private void postOrFinish(@Nullable Lane lane, Work work, Work.Owner owner) {
    if (lane != null) {
      arbiter.post(lane, work, owner);
    } else {
      work.owner = owner;
      work.issue();
    }
  }

  /** Fails all that has not started, and lets the rest run to its end. */
  public void cut(PenstockException cause) {
    if (arbiter.depth() > 0) {
      barriers.failAll(cause);
    }
    lifetime.cut(cause);
    arbiter.withdrawAll(cause);
  }

  /** Fails all that still waits, for an endpoint that has ended. */
  public void failAll(PenstockException cause) {
    lifetime.cut(cause);
    arbiter.failAll(cause);
    barriers.failAll(cause);
  }
}
