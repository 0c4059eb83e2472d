package io.penstock.internal.source;

import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.internal.context.Lifecycle;
import io.penstock.internal.pending.MessageLane;
import io.penstock.internal.pending.Sender;
import io.penstock.internal.reactor.MonoSubscription;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;

/**
 * The subscription of {@link Endpoint#send(int, Publisher, Encoder)}.
 *
 * @param <T> what the source emits
 */
public final class SendSubscription<T> extends MonoSubscription<Void>
    implements SendSubscriber.Listener, Lifecycle.Activity {
  private final Sender sender;
  private final Supplier<? extends MessageLane> lane;
  private final Publisher<? extends T> source;
  private final Encoder<? super T> encoder;
  private @Nullable SendSubscriber<T> upstream;

  /** The supplier finds the lane on the progress thread, and may throw. */
  public SendSubscription(
      Sender sender,
      Supplier<? extends MessageLane> lane,
      Publisher<? extends T> source,
      Encoder<? super T> encoder,
      CoreSubscriber<? super Void> subscriber) {
    super(sender.context.loop, subscriber);
    this.sender = sender;
    this.lane = lane;
    this.source = source;
    this.encoder = encoder;
  }

  @Override
  protected void start() {
    try {
      upstream = new SendSubscriber<>(sender, lane.get(), encoder, null, this);
      // What a source was asked for is never refused, so the bound is on beginning to ask.
      sender.scheduler.checkRoomForSource();
      sender.context.lifecycle.begin(this);
      upstream.allow(Long.MAX_VALUE);
      upstream.start(source, context());
    } catch (PenstockException e) {
      resolve(null, e);
    }
  }

  @Override
  public void cancel() {
    super.cancel();
    SendSubscriber<T> sending = upstream;
    if (sending != null) {
      sending.onCancelled();
    }
  }

  @Override
  protected void stop() {
    cancelSource();
    sender.context.lifecycle.end(this);
  }

  private void cancelSource() {
    if (upstream != null) {
      upstream.cancel();
    }
  }

  @Override
  public void onSent(@Nullable Throwable error) {
    if (error != null) {
      lane.get().onCut();
    }
    sender.context.lifecycle.end(this);
    resolve(null, error);
  }

  @Override
  public boolean isCancelled() {
    return isOver();
  }

  @Override
  public void abort(PenstockException cause) {
    cancelSource();
    onSent(cause);
  }
}
