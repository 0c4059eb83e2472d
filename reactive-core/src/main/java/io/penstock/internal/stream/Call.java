package io.penstock.internal.stream;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Work;
import io.penstock.internal.message.Inbox;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.message.ValueReader;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a request, stream or channel that this side opens.
 *
 * @param <T> what it emits
 */
final class Call<T> extends ValueReader<T> {
  private final Streams streams;
  private final Flow flow;
  private final Model model;
  private final byte[] route;
  private @Nullable Work message;
  private @Nullable Consumer<Stream> source;
  private boolean onItsWay;

  Call(
      Streams streams,
      Messaging messaging,
      Model model,
      byte[] route,
      CoreSubscriber<? super T> subscriber,
      Decoder<? extends T> decoder) {
    super(messaging, subscriber, decoder, model == Model.REQUEST);
    this.streams = streams;
    this.flow = messaging.flow();
    this.model = model;
    this.route = route;
  }

  /** Opens the stream with one message. */
  void open(Work first) {
    message = first;
    onItsWay = !flow.isDirect();
    if (onItsWay) {
      flow.handOver(first);
    }
    open(!onItsWay);
  }

  /** Opens the stream with a source of messages. */
  <I> void open(Publisher<? extends I> messages, Encoder<? super I> encoder) {
    source = stream -> stream.send(messages, encoder, context());
    open(flow.isDirect());
  }

  @Override
  protected Inbox find() {
    Work first = takeMessage();
    PenstockException invalid = first == null ? null : first.error();
    if (invalid != null) {
      throw invalid;
    }
    Stream stream =
        streams.open(model, route, model == Model.REQUEST ? Long.MAX_VALUE : requested());
    if (first != null) {
      stream.send(first);
    } else {
      requireNonNull(source).accept(stream);
    }
    return stream.inbox;
  }

  private @Nullable Work takeMessage() {
    Work first = message;
    message = null;
    if (first != null && onItsWay) {
      flow.takeOver(first);
    }
    return first;
  }

  @Override
  protected void release() {
    super.release();
    takeMessage();
  }
}
