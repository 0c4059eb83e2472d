package io.penstock.internal.flow;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Outlet;
import java.util.ArrayDeque;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/**
 * One subscription to {@link Endpoint#submit}: a completion queue fed by a source of operations.
 */
public final class Submission extends Intake<Operation> implements Work.Owner, Lifetime.Activity {
  private final Publisher<? extends Operation> source;
  private final Results results;

  /** The unread completions of operations that ended at once. They come before all of the work. */
  private final ArrayDeque<Completion> done = new ArrayDeque<>();

  /** Unfinished and unread work, in order. */
  private final ArrayDeque<Work> works = new ArrayDeque<>();

  /** How much of it waits in the pending queue. */
  private int queued;

  private boolean cancelled;

  private Submission(
      Flow flow,
      Publisher<? extends Operation> source,
      CoreSubscriber<? super Completion> subscriber) {
    super(flow, subscriber.currentContext());
    this.source = source;
    results = new Results(subscriber);
  }

  public static Flux<Completion> of(Flow flow, Publisher<? extends Operation> source) {
    requireNonNull(source, "operations");
    return Cold.flux(
        subscriber -> new Submission(flow, source, subscriber).results.open(flow.isDirect()));
  }

  @Override
  void accept(Operation operation) {
    if (!(operation instanceof Op op)) {
      accept(load(operation));
    } else if (works.isEmpty() && flow.tryAtOnce(op)) {
      done.add(op.outcome(null, 0));
      schedule();
    } else {
      accept(flow.newWork().load(op));
    }
  }

  @Override
  Work load(Operation operation) {
    try {
      return new Work().load(Op.of(operation));
    } catch (PenstockException e) {
      Work invalid = new Work();
      invalid.fail(e);
      return invalid;
    }
  }

  @Override
  void accept(Work work) {
    if (!work.hasOp()) {
      stop(work.error());
      return;
    }
    works.add(work);
    queued++;
    flow.post(work, this);
  }

  @Override
  public void onStarted(Work work) {
    if (--queued == 0) {
      schedule();
    }
  }

  @Override
  public boolean isCancelled() {
    return results.isOver();
  }

  @Override
  public void onFinished(Work work) {
    if (!work.started) {
      queued--;
    }
    schedule();
  }

  @Override
  public void abort(PenstockException cause) {
    stop(cause);
  }

  @Override
  void proceed() {
    if (cancelled) {
      return;
    }
    if (results.isStarting) {
      schedule();
    } else {
      emitFinished();
    }
    if (isEnded() && !results.isStarting) {
      flow.lifetime().end(this);
      if (done.isEmpty() && works.isEmpty()) {
        results.end(error());
      }
    } else if (queued == 0 && !results.isOver()) {
      ask(
          BATCH,
          Math.min(results.requested(), results.count() + flow.limits().completionQueueDepth()));
    }
  }

  private void emitFinished() {
    // A subscriber that submits again from onNext adds completions, which wait for the next step.
    for (int left = done.size(); left > 0 && results.hasDemand(); left--) {
      results.pass(done.remove());
    }
    while (done.isEmpty() && isFirstFinished() && results.hasDemand()) {
      Work work = works.remove();
      Completion completion = work.completion();
      flow.recycle(work);
      results.pass(completion);
    }
  }

  private boolean isFirstFinished() {
    Work first = works.peek();
    return first != null && first.isFinished();
  }

  private final class Results extends Outlet<Completion> {
    /** Set while this runs inside the subscriber's own call, where nothing may be signalled. */
    boolean isStarting;

    Results(CoreSubscriber<? super Completion> subscriber) {
      super(flow.loop(), subscriber);
    }

    long count() {
      return emitted();
    }

    void pass(Completion completion) {
      emit(completion);
    }

    @Override
    protected void start() {
      try {
        flow.lifetime().begin(Submission.this);
      } catch (PenstockException e) {
        Submission.this.stop(e);
        return;
      }
      isStarting = true;
      subscribeTo(source);
      isStarting = false;
    }

    @Override
    protected void drain() {
      proceed();
    }

    @Override
    protected void stop() {
      cancelled = true;
      flow.lifetime().end(Submission.this);
      Submission.this.stop(null);
      works.forEach(work -> flow.arbiter().withdraw(work, Work.WITHDRAWN));
      works.clear();
      done.clear();
    }
  }
}
