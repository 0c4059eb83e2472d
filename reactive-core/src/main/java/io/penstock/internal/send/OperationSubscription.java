package io.penstock.internal.send;

import io.penstock.PenstockException;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.MonoSubscription;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a {@code Mono} that runs one operation.
 *
 * @param <T> what it emits
 */
final class OperationSubscription<T> extends MonoSubscription<T>
    implements InFlightOperation.Owner {
  private final Sender sender;
  private final Lifecycle lifecycle;
  private final InFlightOperation op;
  private final @Nullable Function<InFlightOperation, MessageLane> lane;
  private final Function<InFlightOperation, @Nullable T> result;

  /** Without a function that finds the lane, the operation names it. */
  OperationSubscription(
      ProgressLoop loop,
      Sender sender,
      Lifecycle lifecycle,
      CoreSubscriber<? super T> subscriber,
      InFlightOperation op,
      @Nullable Function<InFlightOperation, MessageLane> lane,
      Function<InFlightOperation, @Nullable T> result) {
    super(loop, subscriber);
    this.sender = sender;
    this.lifecycle = lifecycle;
    this.op = op;
    this.lane = lane;
    this.result = result;
  }

  @Override
  protected void start() {
    MessageLane named = null;
    try {
      lifecycle.checkOpen();
      named = lane == null || op.error() != null ? null : lane.apply(op);
    } catch (PenstockException e) {
      op.fail(e);
    }
    if (named == null) {
      sender.post(op, this);
    } else {
      sender.post(named, op, this);
    }
  }

  @Override
  protected void stop() {
    if (op.state == InFlightOperation.State.NEW) {
      op.discard();
    } else {
      sender.withdraw(op);
    }
  }

  @Override
  public boolean isCancelled() {
    return isOver();
  }

  @Override
  public void onFinished(InFlightOperation finished) {
    resolve(op.error() == null ? result.apply(op) : null, op.error());
  }
}
