package io.penstock.internal.stream;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Work;
import io.penstock.internal.message.Inbox;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.message.SendLane;
import io.penstock.internal.progress.Cold;
import io.penstock.internal.sys.Sizes;
import io.penstock.internal.wire.Failure;
import io.penstock.internal.wire.Frame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One endpoint's streams, and the memory that their windows share. */
public final class Streams implements Messaging.StreamLanes {

  private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
  private static final List<Model> MODELS = List.of(Model.values());

  private final Messaging messaging;
  private final Flow flow;
  private final Routes routes;
  private final Supplier<Endpoint> endpoint;
  private final long memory;
  private final int firstId;
  private final Map<Integer, Stream> open = new HashMap<>();
  private int nextId;
  private int count;
  private int running;
  private long grown;
  private boolean warned;

  /** Creates the streams of an endpoint. The connector's have even ids, the acceptor's odd ones. */
  public Streams(
      Messaging messaging,
      Routes routes,
      Supplier<Endpoint> endpoint,
      long memory,
      boolean connector) {
    this.messaging = messaging;
    this.routes = routes;
    this.endpoint = endpoint;
    this.memory = memory;
    flow = messaging.flow();
    firstId = Frame.FIRST_STREAM + (connector ? 0 : 1);
    nextId = firstId;
  }

  public <I, O> Mono<O> request(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return Cold.mono(caller(Model.REQUEST, route, message, encoder, decoder));
  }

  public <I, O> Flux<O> stream(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return Cold.flux(caller(Model.STREAM, route, message, encoder, decoder));
  }

  private <I, O> Consumer<CoreSubscriber<? super O>> caller(
      Model model,
      String route,
      I message,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    byte[] name = checkArguments(route, message, encoder, decoder);
    return subscriber ->
        new Call<O>(this, messaging, model, name, subscriber, decoder)
            .open(new Work().load(message, encoder));
  }

  public <I, O> Flux<O> channel(
      String route,
      Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    byte[] name = checkArguments(route, messages, encoder, decoder);
    return Cold.flux(
        subscriber ->
            new Call<O>(this, messaging, Model.CHANNEL, name, subscriber, decoder)
                .open(messages, encoder));
  }

  private static byte[] checkArguments(
      String route, Object message, Encoder<?> encoder, Decoder<?> decoder) {
    requireNonNull(message, "message");
    requireNonNull(encoder, "encoder");
    requireNonNull(decoder, "decoder");
    return Routes.encode(route);
  }

  Stream open(Model model, byte[] route, long demand) {
    Routes.check(route);
    flow.lifetime().checkOpen();
    messaging.writer().checkNotCongested();
    checkRoom("this side");
    int id;
    do {
      id = nextId;
      nextId = id >= Integer.MAX_VALUE - 1 ? firstId : id + 2;
    } while (open.containsKey(id));
    messaging.writer().control(Frame.OPEN, id, route, model.ordinal(), demand);
    return add(new Stream(this, messaging, id, true, 0, demand));
  }

  private void checkRoom(String who) {
    if ((count + 1L) * messaging.own().streamWindow() + grown > memory) {
      throw new PenstockException(
          Reason.LIMIT_EXCEEDED,
          who
              + " has "
              + count
              + " streams open on this endpoint, whose windows use up its "
              + Sizes.format(memory)
              + "; let some end, or raise streamMemory there");
    }
  }

  private Stream add(Stream stream) {
    open.put(stream.id, stream);
    count++;
    running++;
    return stream;
  }

  /** Handles a frame of a type from {@link Frame#OPEN} to {@link Frame#ERROR}. */
  public void onFrame(Frame frame) {
    if (frame.type() == Frame.OPEN) {
      onOpen(frame);
    } else {
      Stream stream = open.get(frame.lane());
      if (stream != null) {
        stream.onFrame(frame);
      }
    }
  }

  private void onOpen(Frame frame) {
    int id = frame.lane();
    if (id < Frame.FIRST_STREAM || (id & 1) == (firstId & 1) || open.containsKey(id)) {
      throw Frame.violation("a new stream with id " + id + ", which is not its to use");
    }
    Model model = MODELS.get((int) frame.word(0, MODELS.size() - 1L, "a kind of stream"));
    long demand = frame.word(1, Long.MAX_VALUE, "a demand");
    String name = frame.text(2);
    Routes.Route<?, ?> route;
    try {
      if (flow.lifetime().isRefusing()) {
        throw new PenstockException(
            Reason.CLOSED, "the peer is closing the endpoint, and takes no new streams");
      }
      route = routes.find(model, name);
      checkRoom("the peer");
    } catch (PenstockException e) {
      Failure.write(messaging.writer(), Frame.ERROR, id, e);
      return;
    }
    Stream stream =
        add(
            new Stream(
                this, messaging, id, false, demand, model == Model.CHANNEL ? 0 : Long.MAX_VALUE));
    new Responder<>(messaging, endpoint.get(), stream, route).start();
  }

  @Override
  public @Nullable Inbox inbox(int id) {
    Stream stream = open.get(id);
    return stream == null ? null : stream.inbox;
  }

  @Override
  public @Nullable SendLane lane(int id) {
    Stream stream = open.get(id);
    return stream == null ? null : stream.lane;
  }

  /**
   * Doubles a window, within the largest window and the quarter of the memory that growth may take.
   */
  int grow(int window) {
    long free =
        Math.min(memory / 4, memory - (long) count * messaging.own().streamWindow()) - grown;
    int growth =
        (int) Math.max(0, Math.min(free, Math.min(window, messaging.own().window() - window)));
    grown += growth;
    return growth;
  }

  /** Returns what the peer is told of an error on this side. */
  PenstockException describe(Throwable error, boolean caller) {
    if (error instanceof PenstockException own && own.reason() == Reason.APPLICATION) {
      return own;
    }
    if (caller || warned) {
      LOG.debug("{}: a stream failed", endpoint.get(), error);
    } else {
      warned = true;
      LOG.warn(
          "{}: a handler failed; this endpoint's later ones log at DEBUG", endpoint.get(), error);
    }
    return new PenstockException(
        Reason.REMOTE_FAILURE,
        (caller ? "the caller's source" : "the peer's handler") + " failed: " + error);
  }

  void onStopped() {
    if (--running == 0 && flow.lifetime().isRefusing()) {
      flow.wake();
    }
  }

  void remove(Stream stream) {
    if (open.remove(stream.id, stream)) {
      count--;
      grown -= stream.inbox.window() - messaging.own().streamWindow();
    }
  }

  /** Returns how many streams hold a window. */
  public int count() {
    return count;
  }

  /** Returns whether no stream has anything more to send or to expect. */
  public boolean isIdle() {
    return running == 0;
  }

  /** Fails the streams that a graceful close cannot wait for. */
  public void cut(PenstockException cause) {
    List.copyOf(open.values()).forEach(stream -> stream.cut(cause));
  }

  /** Fails all streams of an endpoint that has ended: at once, or after what has arrived. */
  public void failAll(PenstockException cause, boolean atOnce) {
    List.copyOf(open.values()).forEach(stream -> stream.abort(cause, atOnce));
    open.clear();
    count = 0;
  }
}
