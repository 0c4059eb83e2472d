package io.penstock.internal.send;

import static java.util.Objects.requireNonNull;

import io.penstock.Completion;
import io.penstock.Encoder;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.MonoSubscription;
import io.penstock.internal.reactor.Publishers;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Makes the publishers through which a program sends. Any thread may call this, and subscribe. */
public final class SendPublishers {
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final Sender sender;
  private final Lifecycle lifecycle;
  private final Barriers barriers;
  private final int completionQueueDepth;

  public SendPublishers(
      ProgressLoop loop,
      Handoff handoff,
      Sender sender,
      Lifecycle lifecycle,
      Barriers barriers,
      int completionQueueDepth) {
    this.loop = loop;
    this.handoff = handoff;
    this.sender = sender;
    this.lifecycle = lifecycle;
    this.barriers = barriers;
    this.completionQueueDepth = completionQueueDepth;
  }

  /** Returns a mono that runs an operation for each subscriber, and then completes. */
  public Mono<Void> post(DefaultOperation description) {
    return post(description, op -> null);
  }

  /** Returns a mono that runs an operation for each subscriber, and emits what came of it. */
  public <T> Mono<T> post(
      DefaultOperation description, Function<InFlightOperation, @Nullable T> result) {
    return Publishers.mono(
        subscriber -> open(subscriber, new InFlightOperation().load(description), null, result));
  }

  /**
   * Returns a mono that sends one message. The function finds its lane on the progress thread, and
   * may throw.
   */
  public Mono<Void> send(byte[] message, Function<InFlightOperation, MessageLane> lane) {
    requireNonNull(message, "message");
    return Publishers.mono(
        subscriber ->
            this.<Void>open(
                subscriber,
                new InFlightOperation().load(message, ByteArrayCodec.INSTANCE),
                lane,
                op -> null));
  }

  /**
   * Returns a mono that sends a source's items on a lane for each subscriber. The supplier may
   * throw.
   */
  public <T> Mono<Void> send(
      Supplier<? extends MessageLane> lane,
      Publisher<? extends T> source,
      Encoder<? super T> encoder) {
    requireNonNull(source, "messages");
    requireNonNull(encoder, "encoder");
    return Publishers.mono(
        subscriber ->
            new SourceSubscription<T>(lane, source, encoder, subscriber).open(handoff.isDirect()));
  }

  private <T> void open(
      CoreSubscriber<? super T> subscriber,
      InFlightOperation op,
      @Nullable Function<InFlightOperation, MessageLane> lane,
      Function<InFlightOperation, @Nullable T> result) {
    new OperationSubscription<T>(loop, sender, lifecycle, subscriber, op, lane, result)
        .open(handoff.prepare(op));
  }

  /** Returns a subscriber that sends items on a lane, and asks for no more than an allowance. */
  public <T> SendSubscriber<T> subscriber(
      MessageLane lane,
      Encoder<? super T> encoder,
      long allowance,
      Context context,
      @Nullable QueuedReplies replies,
      SendSubscriber.Listener listener) {
    return new SendSubscriber<>(
        loop, handoff, sender, lane, encoder, allowance, context, replies, listener);
  }

  public Flux<Completion> submit(Publisher<? extends Operation> source) {
    requireNonNull(source, "operations");
    return Publishers.flux(
        subscriber ->
            new SubmitSubscriber(
                    loop, handoff, sender, lifecycle, completionQueueDepth, source, subscriber)
                .open());
  }

  public Mono<Void> flush() {
    return Publishers.mono(
        subscriber -> new FlushSubscription(subscriber).open(handoff.isDirect()));
  }

  private final class FlushSubscription extends MonoSubscription<Void> implements Barriers.Waiter {
    private Barriers.@Nullable Epoch epoch;

    FlushSubscription(CoreSubscriber<? super Void> subscriber) {
      super(SendPublishers.this.loop, subscriber);
    }

    @Override
    protected void start() {
      try {
        lifecycle.checkOpen();
        epoch = barriers.flush(this);
      } catch (PenstockException e) {
        resolve(null, e);
      }
    }

    @Override
    protected void stop() {
      if (epoch != null) {
        epoch.flushes.remove(this);
      }
    }

    @Override
    public void onFlushed(@Nullable PenstockException error) {
      resolve(null, error);
    }
  }

  private final class SourceSubscription<T> extends MonoSubscription<Void>
      implements SendSubscriber.Listener, Lifecycle.Activity {
    private final Supplier<? extends MessageLane> lane;
    private final Publisher<? extends T> source;
    private final Encoder<? super T> encoder;
    private @Nullable SendSubscriber<T> upstream;

    SourceSubscription(
        Supplier<? extends MessageLane> lane,
        Publisher<? extends T> source,
        Encoder<? super T> encoder,
        CoreSubscriber<? super Void> subscriber) {
      super(SendPublishers.this.loop, subscriber);
      this.lane = lane;
      this.source = source;
      this.encoder = encoder;
    }

    @Override
    protected void start() {
      try {
        upstream = subscriber(lane.get(), encoder, Long.MAX_VALUE, context(), null, this);
        lifecycle.begin(this);
        upstream.start(source);
      } catch (PenstockException e) {
        resolve(null, e);
      }
    }

    @Override
    protected void stop() {
      lifecycle.end(this);
      if (upstream != null) {
        upstream.cancel();
      }
    }

    @Override
    public void onSent(@Nullable Throwable error) {
      lifecycle.end(this);
      resolve(null, error);
    }

    @Override
    public void abort(PenstockException cause) {
      stop();
      resolve(null, cause);
    }
  }
}
