package io.penstock.internal.call;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.wire.Frame;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;

/**
 * What a channel's handler gets. It takes one subscriber, who may come at any time until the
 * handler's result has ended. Before that the caller has no demand, so nothing has to be kept.
 *
 * @param <T> what the caller sends
 */
final class ChannelInput<T> {
  private final IncomingCall<T, ?> call;
  private final Decoder<? extends T> decoder;

  /** Set on the subscriber's thread, so that the end of the handler's result cannot pass it. */
  private final AtomicBoolean claimed = new AtomicBoolean();

  private @Nullable Reader reader;

  /** Whether the call ended before the input had a subscriber. */
  private boolean abandoned;

  /** Whether nothing more is taken from the caller. */
  private boolean closed;

  private @Nullable Throwable error;

  ChannelInput(IncomingCall<T, ?> call, Decoder<? extends T> decoder) {
    this.call = call;
    this.decoder = decoder;
  }

  Flux<T> asFlux() {
    return Publishers.flux(
        subscriber ->
            new Reader(subscriber, !claimed.getAndSet(true)).open(call.table.context.isDirect()));
  }

  @Nullable CallReader<T> reader() {
    return reader;
  }

  /** Notes that the handler's result has completed, and returns whether this still has to end. */
  boolean outlivesResult() {
    if (!claimed.getAndSet(true)) {
      abandoned = true;
      stopCaller();
    }
    return !closed;
  }

  private void stopCaller() {
    if (!closed) {
      closed = true;
      call.table.context.writer.control(Frame.STOP, call.id());
    }
  }

  /** Ends it with an error, or else by completing. The first cause stays. */
  void end(@Nullable Throwable cause) {
    abandoned |= cause != null && !claimed.getAndSet(true);
    if (!closed) {
      closed = true;
      error = cause;
      if (reader != null) {
        reader.endInput(cause);
      }
    }
  }

  private final class Reader extends CallReader<T> {
    private final boolean first;

    Reader(CoreSubscriber<? super T> subscriber, boolean first) {
      super(call.table, subscriber, decoder, false);
      this.first = first;
    }

    @Override
    protected void start() {
      if (abandoned) {
        endInput(
            new PenstockException(
                Reason.CANCELLED,
                "the channel ended before its input had a subscriber; subscribe before the handler's result completes"));
      } else if (!first) {
        endInput(
            new PenstockException(
                Reason.ALREADY_SUBSCRIBED,
                "a channel's input takes one subscriber; share it with publish()"));
      } else if (closed) {
        endInput(error);
      } else {
        reader = this;
        announceDemand();
      }
    }

    @Override
    protected void drain() {
      if (isEnded()) {
        signalEnd();
      } else {
        announceDemand();
      }
    }

    @Override
    protected void stop() {
      dropArriving();
      if (first) {
        stopCaller();
        call.onInputClosed();
      }
    }

    @Override
    int id() {
      return call.id();
    }

    @Override
    String route() {
      return call.route();
    }
  }
}
