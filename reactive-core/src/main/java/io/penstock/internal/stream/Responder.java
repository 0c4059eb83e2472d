package io.penstock.internal.stream;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.message.Inbox;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.message.ValueReader;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.wire.Frame;
import java.util.function.BiFunction;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.util.context.Context;

/**
 * Runs a route's handler for one stream that the peer opened.
 *
 * @param <I> what the handler takes
 * @param <O> what it emits
 */
final class Responder<I, O> implements CoreSubscriber<I> {
  private final Messaging messaging;
  private final Endpoint endpoint;
  private final Stream stream;
  private final Routes.Route<I, O> route;
  private boolean called;

  Responder(Messaging messaging, Endpoint endpoint, Stream stream, Routes.Route<I, O> route) {
    this.messaging = messaging;
    this.endpoint = endpoint;
    this.stream = stream;
    this.route = route;
  }

  void start() {
    if (route.ofMany() != null) {
      respond(route.ofMany(), Cold.<I>flux(subscriber -> read(subscriber, false)));
    } else {
      read(this, true);
    }
  }

  private void read(CoreSubscriber<? super I> subscriber, boolean single) {
    boolean first = stream.claim();
    new ValueReader<I>(messaging, subscriber, route.decoder(), single) {
      @Override
      protected Inbox find() {
        if (stream.isInputDropped()) {
          throw new PenstockException(
              Reason.CANCELLED,
              "the channel ended before its input had a subscriber; subscribe before the handler's result completes");
        } else if (!first) {
          throw new PenstockException(
              Reason.ALREADY_SUBSCRIBED,
              "a channel's input takes one subscriber; share it with publish()");
        }
        // Once attached, this tells the peer what was requested within onSubscribe.
        if (!single) {
          signal();
        }
        return stream.inbox;
      }

      @Override
      protected void onNeverAttached() {
        if (first) {
          stream.onReaderLeft(true);
        }
      }
    }.open(messaging.flow().isDirect());
  }

  private <A> void respond(
      BiFunction<Endpoint, A, ? extends Publisher<? extends O>> handler, A argument) {
    Publisher<? extends O> result;
    try {
      result = requireNonNull(handler.apply(endpoint, argument), "the handler returned null");
    } catch (Throwable e) {
      stream.fail(e);
      return;
    }
    stream.send(result, route.encoder(), Context.empty());
  }

  @Override
  public void onSubscribe(Subscription subscription) {
    subscription.request(1);
  }

  @Override
  public void onNext(I message) {
    called = true;
    respond(requireNonNull(route.ofOne()), message);
  }

  @Override
  public void onError(Throwable error) {
    stream.fail(error);
  }

  @Override
  public void onComplete() {
    if (!called) {
      stream.fail(Frame.violation("a request without a message"));
    }
  }
}
