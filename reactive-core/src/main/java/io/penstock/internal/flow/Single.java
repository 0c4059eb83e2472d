package io.penstock.internal.flow;

import io.penstock.PenstockException;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Promise;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;

/**
 * The subscription of a {@code Mono} that runs one operation.
 *
 * @param <T> what it emits
 */
public final class Single<T> extends Promise<T> implements Work.Owner {
  private final Flow flow;
  private final Work work;
  private final Function<Work, @Nullable T> result;
  private boolean onItsWay;
  private boolean posted;

  private Single(
      Flow flow,
      CoreSubscriber<? super T> subscriber,
      Work work,
      Function<Work, @Nullable T> result) {
    super(flow.loop(), subscriber);
    this.flow = flow;
    this.work = work;
    this.result = result;
  }

  /** Returns a mono that runs an operation for each subscriber, and then completes. */
  public static Mono<Void> run(Flow flow, Op op) {
    return run(flow, op, work -> null);
  }

  /** Returns a mono that runs an operation for each subscriber, and emits what came of it. */
  public static <T> Mono<T> run(Flow flow, Op op, Function<Work, @Nullable T> result) {
    return Cold.mono(
        subscriber -> {
          Single<T> single = new Single<>(flow, subscriber, new Work().load(op), result);
          boolean direct = flow.isDirect();
          if (!direct) {
            flow.handOver(single.work);
            single.onItsWay = true;
          }
          single.open(direct);
        });
  }

  private void arrive() {
    if (onItsWay) {
      onItsWay = false;
      flow.takeOver(work);
    }
  }

  @Override
  protected void start() {
    arrive();
    posted = true;
    try {
      flow.lifetime().checkOpen();
    } catch (PenstockException e) {
      work.fail(e);
    }
    flow.post(work, this);
  }

  @Override
  protected void stop() {
    arrive();
    if (posted) {
      flow.arbiter().withdraw(work, Work.WITHDRAWN);
    } else {
      work.discard();
    }
  }

  @Override
  public boolean isCancelled() {
    return isOver();
  }

  @Override
  public void onFinished(Work finished) {
    settle(work.error() == null ? result.apply(work) : null, work.error());
  }
}
