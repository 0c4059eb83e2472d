package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.reactor.Publishers;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Waits for the result of a request's handler, on whichever thread that comes, and gives it to the
 * call on the progress thread.
 *
 * @param <O> what the handler emits
 */
final class ReplySubscriber<O> implements CoreSubscriber<O> {
  private final IncomingCall<?, O> call;
  private final EndpointContext endpoint;

  private final Context context;

  private @Nullable Subscription upstream;
  private boolean cancelled;

  /** Whether the result has signalled its answer, after which it is not cancelled. */
  private volatile boolean answered;

  ReplySubscriber(IncomingCall<?, O> call, Context context) {
    this.call = call;

    this.context = context;
    endpoint = call.table.context;
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    // Without a task where none is needed, which a full heap could lose with the subscription.
    if (endpoint.isDirect()) {
      start(subscription);
    } else {
      endpoint.loop.enqueue(() -> start(subscription));
    }
  }

  private void start(Subscription subscription) {
    if (cancelled) {
      Publishers.cancel(subscription, context);
      return;
    }
    upstream = subscription;
    try {
      subscription.request(1);
    } catch (Throwable e) {
      call.onThrown(e);
    }
  }

  @Override
  public void onNext(O value) {
    requireNonNull(value, "a handler emitted null");
    if (answered) {
      Operators.onNextDropped(value, context);
      return;
    }
    answered = true;
    try {
      answer(value);
    } catch (OutOfMemoryError e) {
      throw endpoint.onFullHeap(e);
    }
  }

  private void answer(O value) {
    if (endpoint.isDirect()) {
      call.reply(value);
      endpoint.loop.flushOutsideRound(endpoint.pollable);
      return;
    }
    InFlightOperation message = call.loadReply(value, context);
    call.table.sender.handoff.handOver(message);
    endpoint.loop.visits().run(endpoint.pollable, () -> call.reply(message));
  }

  @Override
  public void onError(Throwable error) {
    if (answered) {
      Operators.onErrorDropped(error, context);
      return;
    }
    end(error);
  }

  @Override
  public void onComplete() {
    if (!answered) {
      end(null);
    }
  }

  private void end(@Nullable Throwable error) {
    answered = true;
    try {
      endpoint.run(() -> call.onSent(error));
    } catch (OutOfMemoryError e) {
      throw endpoint.onFullHeap(e);
    }
  }

  /** Cancels a result that has not answered, from a task of its own. */
  void cancel() {
    cancelled = true;
    Subscription source = upstream;
    if (source != null && !answered) {
      endpoint.loop.execute(() -> Publishers.cancel(source, context));
      upstream = null;
    }
  }
}
