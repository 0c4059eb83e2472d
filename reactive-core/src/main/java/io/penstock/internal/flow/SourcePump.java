package io.penstock.internal.flow;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.memory.Window;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.progress.Promise;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Sends a source's items on a lane. It asks for about what the lane has room for, and for nothing
 * while one of its items waits in the pending queue.
 *
 * @param <T> what the source emits
 */
public final class SourcePump<T> extends Intake<T> implements Work.Owner {
  /** Hears how a pump ends. */
  public interface Listener {
    /** Notes that all the source's items are sent, or why not. It must run no user code. */
    void onPumped(@Nullable Throwable error);

    /** Returns whether it wants no more of the source, and is about to cancel the pump. */
    default boolean isOver() {
      return false;
    }
  }

  private final MessageLane lane;
  private final Encoder<? super T> encoder;
  private final Listener listener;
  private final ArrayDeque<Work> unfinished = new ArrayDeque<>(0);
  private long allowance;
  private int longestLately = -1;
  private int expectedLength = -1;
  private @Nullable Throwable failure;
  private boolean reported;

  /** Creates a pump that asks for no more than an allowance, which {@link #allow} raises. */
  public SourcePump(
      Flow flow,
      MessageLane lane,
      Encoder<? super T> encoder,
      long allowance,
      Context context,
      Listener listener) {
    super(flow, context);
    this.lane = lane;
    this.encoder = encoder;
    this.allowance = allowance;
    this.listener = listener;
  }

  /** Returns a mono that pumps a source into a lane for each subscriber. The supplier may throw. */
  public static <T> Mono<Void> send(
      Flow flow,
      Supplier<? extends MessageLane> lane,
      Publisher<? extends T> source,
      Encoder<? super T> encoder) {
    requireNonNull(source, "messages");
    requireNonNull(encoder, "encoder");
    return Cold.mono(
        subscriber ->
            new Sending<T>(flow, lane, source, encoder, subscriber).open(flow.isDirect()));
  }

  public void start(Publisher<? extends T> source) {
    subscribeTo(source);
  }

  public void allow(long more) {
    allowance = Operators.addCap(allowance, more);
    schedule();
  }

  /** Cancels the source and withdraws what is queued. The listener hears nothing more. */
  public void cancel() {
    reported = true;
    abandon();
  }

  private void abandon() {
    stop(null);
    List.copyOf(unfinished).forEach(work -> flow.arbiter().withdraw(work, Work.WITHDRAWN));
  }

  @Override
  void accept(T item) {
    try {
      int length = Window.size(item, encoder);
      if (length > longestLately) {
        longestLately = length;
      }
      if (run.tryAdd(lane, item, encoder, length) || lane.trySend(item, encoder, length)) {
        return;
      }
    } catch (PenstockException e) {
      stop(e);
      return;
    }
    accept(flow.newWork().load(item, encoder));
  }

  @Override
  Work load(T item) {
    return new Work().load(item, encoder);
  }

  @Override
  void accept(Work work) {
    longestLately = Math.max(longestLately, (int) work.data().length());
    unfinished.add(work);
    flow.post(lane, work, this);
  }

  @Override
  public boolean isCancelled() {
    return listener.isOver();
  }

  @Override
  public void onFinished(Work work) {
    if (unfinished.peekLast() == work) {
      unfinished.removeLast();
    } else {
      unfinished.remove(work);
    }
    PenstockException error = work.error();
    flow.recycle(work);
    if (error != null && failure == null) {
      // Items before it still go out, and none after it exist.
      failure = error;
      stop(error);
    }
    if (unfinished.isEmpty()) {
      schedule();
    }
  }

  @Override
  void onEnded() {
    proceed();
  }

  @Override
  void proceed() {
    if (!unfinished.isEmpty() || reported) {
      return;
    }
    if (isEnded()) {
      reported = true;
      listener.onPumped(failure != null ? failure : error());
      return;
    }
    if (longestLately >= 0) {
      expectedLength = longestLately;
      longestLately = -1;
    }
    // With no room, one more item meets NO_RESOURCE, and its dispatch brings the pump back here.
    ask(
        expectedLength < 0 ? 1 : Math.max(1, Math.min(BATCH, lane.room(expectedLength))),
        allowance);
  }

  private static final class Sending<T> extends Promise<Void>
      implements Listener, Lifetime.Activity {
    private final Flow flow;
    private final Supplier<? extends MessageLane> lane;
    private final Publisher<? extends T> source;
    private final Encoder<? super T> encoder;
    private @Nullable SourcePump<T> pump;

    Sending(
        Flow flow,
        Supplier<? extends MessageLane> lane,
        Publisher<? extends T> source,
        Encoder<? super T> encoder,
        CoreSubscriber<? super Void> subscriber) {
      super(flow.loop(), subscriber);
      this.flow = flow;
      this.lane = lane;
      this.source = source;
      this.encoder = encoder;
    }

    @Override
    protected void start() {
      try {
        pump = new SourcePump<>(flow, lane.get(), encoder, Long.MAX_VALUE, context(), this);
        flow.lifetime().begin(this);
        pump.start(source);
      } catch (PenstockException e) {
        settle(null, e);
      }
    }

    @Override
    protected void stop() {
      flow.lifetime().end(this);
      if (pump != null) {
        pump.cancel();
      }
    }

    @Override
    public void onPumped(@Nullable Throwable error) {
      flow.lifetime().end(this);
      settle(null, error);
    }

    @Override
    public void abort(PenstockException cause) {
      stop();
      settle(null, cause);
    }
  }
}
