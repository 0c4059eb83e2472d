package io.penstock.internal.flow;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Operation;
import io.penstock.PendingQueue;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Status;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Outlet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The calls with which a program drives the two queues by hand, as it would in UCT. */
public final class ManualQueues implements PendingQueue, Work.Owner {
  private final Flow flow;
  private final CompletionQueue completions;
  private final Set<Work> added = new LinkedHashSet<>();
  private final Set<Readiness> waiters = new LinkedHashSet<>();

  /** The work whose caller is still waiting for an answer, and so may get its outcome at once. */
  private @Nullable Work calling;

  public ManualQueues(Flow flow) {
    this.flow = flow;
    completions = new CompletionQueue(flow);
  }

  public Flux<Completion> completions() {
    return completions.completions();
  }

  public Status tryPost(Operation operation) {
    Work work = load("tryPost", operation);
    Lane lane = route(work);
    if (lane == null) {
      flow.barriers().fence();
      return Status.OK;
    }
    if (!accepts(lane, work)) {
      drop(work);
      flow.counters().countNoResource();
      return Status.NO_RESOURCE;
    }
    calling = work;
    flow.arbiter().start(lane, work, this);
    return answer(work);
  }

  @Override
  public Status add(Operation operation) {
    Work work = load("add", operation);
    Lane lane = route(work);
    if (lane == null || accepts(lane, work)) {
      drop(work);
      return Status.BUSY;
    }
    calling = work;
    added.add(work);
    flow.arbiter().add(lane, work, this);
    return answer(work);
  }

  private Work load(String call, Operation operation) {
    if (!flow.isDirect()) {
      throw new PenstockException(
          Reason.ILLEGAL_STATE,
          call
              + " runs only on the endpoint's scheduler(), outside encoders, and this is "
              + Thread.currentThread().getName()
              + "; schedule it there, or use submit");
    }
    flow.lifetime().checkOpen();
    return flow.newWork().load(Op.of(operation));
  }

  private @Nullable Lane route(Work work) {
    try {
      return flow.route(work);
    } catch (PenstockException e) {
      drop(work);
      throw e;
    }
  }

  private void drop(Work work) {
    work.discard();
    flow.recycle(work);
  }

  private boolean accepts(Lane lane, Work work) {
    return completions.hasRoom() && flow.arbiter().accepts(lane, work);
  }

  private Status answer(Work work) {
    calling = null;
    if (!work.isFinished()) {
      return Status.IN_PROGRESS;
    }
    PenstockException error = work.error();
    Completion completion = error == null && work.op().type.isAtomic() ? work.completion() : null;
    completions.finished(work.started, completion);
    flow.recycle(work);
    if (error != null) {
      throw error;
    }
    return completion == null ? Status.OK : Status.IN_PROGRESS;
  }

  @Override
  public boolean hasRoom() {
    return completions.hasRoom();
  }

  @Override
  public void onStarted(Work work) {
    added.remove(work);
    completions.started();
  }

  @Override
  public void onFinished(Work work) {
    if (!work.started) {
      added.remove(work);
    }
    if (work != calling) {
      completions.finished(work.started, work.error() == Work.WITHDRAWN ? null : work.completion());
      flow.recycle(work);
    }
  }

  @Override
  public Flux<Integer> depth() {
    return flow.arbiter().depths();
  }

  @Override
  public Flux<Operation> purge() {
    return Cold.flux(
        subscriber ->
            new Outlet<Operation>(flow.loop(), subscriber) {
              private long end;

              @Override
              protected void start() {
                end = flow.arbiter().sequence();
                drain();
              }

              @Override
              protected void drain() {
                for (Work work; (work = oldestBefore(end)) != null && hasDemand(); ) {
                  Op op = work.op();
                  flow.arbiter().withdraw(work, Work.WITHDRAWN);
                  emit(op);
                }
                if (oldestBefore(end) == null) {
                  end(null);
                }
              }

              @Override
              protected void stop() {}
            }.open(flow.isDirect()));
  }

  private @Nullable Work oldestBefore(long end) {
    Work oldest = added.isEmpty() ? null : added.iterator().next();
    return oldest != null && oldest.sequence < end ? oldest : null;
  }

  @Override
  public Mono<Void> whenReady(Operation operation) {
    requireNonNull(operation, "operation");
    return Cold.mono(subscriber -> new Readiness(subscriber, operation).open(false));
  }

  /** Completes each {@link #whenReady} whose operation would be accepted, and returns how many. */
  public int notifyReady() {
    int notified = 0;
    if (!waiters.isEmpty()) {
      for (Readiness waiter : List.copyOf(waiters)) {
        notified += waiter.check() ? 1 : 0;
      }
    }
    return notified;
  }

  /**
   * Ends the queues of an endpoint whose work has all finished; the cause is null if it was
   * orderly.
   */
  public void end(@Nullable PenstockException cause) {
    completions.end(cause);
    waiters.forEach(Outlet::signal);
  }

  private final class Readiness extends Outlet<Void> {
    private final Operation operation;
    private final Work work = new Work();

    Readiness(CoreSubscriber<? super Void> subscriber, Operation operation) {
      super(flow.loop(), subscriber);
      this.operation = operation;
    }

    @Override
    protected void start() {
      try {
        flow.checkPendingLimits(waiters.size(), 0);
        work.describe(Op.of(operation));
      } catch (PenstockException e) {
        work.fail(e);
      }
      waiters.add(this);
      check();
    }

    boolean check() {
      PenstockException error = null;
      try {
        flow.lifetime().checkOpen();
        Lane lane = flow.route(work);
        if (lane != null && !accepts(lane, work)) {
          return false;
        }
      } catch (PenstockException e) {
        error = e;
      }
      stop();
      end(error);
      return true;
    }

    @Override
    protected void drain() {
      check();
    }

    @Override
    protected void stop() {
      waiters.remove(this);
    }
  }
}
