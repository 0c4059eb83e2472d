package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.receive.DecodingSubscription;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.OpenFrame;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** Runs the handlers of the calls that the peer opens as streams. */
public final class StreamResponder {
  private static final List<InteractionType> TYPES = List.of(InteractionType.values());

  private final ProgressLoop loop;
  private final Handoff handoff;
  private final SendPublishers publishers;
  private final CodecRunner decoders;
  private final QueuedReplies replies;
  private final CallTable table;
  private final MetadataExchange exchange;
  private final CallSettings settings;
  private final Supplier<Endpoint> endpoint;

  public StreamResponder(
      ProgressLoop loop,
      Handoff handoff,
      SendPublishers publishers,
      CodecRunner decoders,
      QueuedReplies replies,
      CallTable table,
      MetadataExchange exchange,
      CallSettings settings,
      Supplier<Endpoint> endpoint) {
    this.loop = loop;
    this.handoff = handoff;
    this.publishers = publishers;
    this.decoders = decoders;
    this.replies = replies;
    this.table = table;
    this.exchange = exchange;
    this.settings = settings;
    this.endpoint = endpoint;
  }

  /** Handles {@link Frame#OPEN}. */
  public void onOpen(Frame frame) {
    int id = frame.lane();
    table.checkPeersId(id);
    OpenFrame call = OpenFrame.read(frame, TYPES.size() - 1);
    EncodedMetadata metadata = exchange.take(id);
    RouteTable.Route<?, ?> route;
    try {
      table.checkAccepting();
      route = settings.routes().find(TYPES.get(call.type()), call.route());
      table.checkRoom("the peer");
    } catch (PenstockException e) {
      table.writeRefusal(id, e);
      return;
    }
    open(id, call.demand(), route, metadata);
  }

  /**
   * Opens a stream for the peer. A channel's handler is called now, and any other once its message
   * has come.
   */
  CallStream open(int id, long demand, RouteTable.Route<?, ?> route, EncodedMetadata metadata) {
    IncomingCall call = new IncomingCall(settings, endpoint.get(), route, metadata);
    long announced = route.type() == InteractionType.CHANNEL ? 0 : Long.MAX_VALUE;
    CallStream stream =
        table.add(table.newStream(id, route.type(), route.name(), call, demand, announced));
    serve(stream, call, route);
    return stream;
  }

  private <I, O> void serve(CallStream stream, IncomingCall call, RouteTable.Route<I, O> route) {
    if (route.ofMany() != null) {
      respond(
          stream,
          call,
          route,
          route.ofMany(),
          Publishers.<I>flux(subscriber -> read(stream, route, subscriber, false)));
    } else {
      read(stream, route, new FirstMessage<>(stream, call, route), true);
    }
  }

  private <I> void read(
      CallStream stream,
      RouteTable.Route<I, ?> route,
      CoreSubscriber<? super I> subscriber,
      boolean single) {
    // Claimed on the subscriber's thread, so that the end of the handler's result cannot pass it.
    boolean first = stream.claim();
    new DecodingSubscription<I>(loop, decoders, subscriber, route.decoder(), single) {
      @Override
      protected ReceiveLane begin() {
        if (stream.isInputAbandoned()) {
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
        return stream.receiveLane;
      }

      @Override
      protected void onNeverAttached() {
        if (first) {
          stream.onReaderLeft(true);
        }
      }
    }.open(handoff.isDirect());
  }

  private <A, O> void respond(
      CallStream stream,
      IncomingCall call,
      RouteTable.Route<?, O> route,
      BiFunction<Endpoint, A, ? extends Publisher<? extends O>> handler,
      A argument) {
    Publisher<? extends O> result;
    try {
      result = call.<A, O>invoke(handler, argument);
    } catch (Throwable e) {
      loop.recovery().onCallbackThrew(e);
      stream.fail(Errors.unmarked(e));
      return;
    }
    stream.<O>send(publishers, result, route.encoder(), call.context(), replies);
  }

  /** Takes the message that opens a request or stream. */
  private final class FirstMessage<I, O> implements CoreSubscriber<I> {
    private final CallStream stream;
    private final IncomingCall call;
    private final RouteTable.Route<I, O> route;
    private boolean called;

    FirstMessage(CallStream stream, IncomingCall call, RouteTable.Route<I, O> route) {
      this.call = call;
      this.stream = stream;
      this.route = route;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(1);
    }

    @Override
    public void onNext(I message) {
      called = true;
      respond(stream, call, route, requireNonNull(route.ofOne()), message);
    }

    @Override
    public void onError(Throwable error) {
      if (error instanceof PenstockException own && own.reason() == Reason.OUT_OF_RESOURCES) {
        stream.refuse(
            new PenstockException(
                own.reason(), "the peer could not take the request: " + own.getMessage()));
      } else if (error instanceof PenstockException own && own.reason() == Reason.CODEC_FAILED) {
        stream.<O>send(
            publishers, call.rejectUndecodable(own), route.encoder(), call.context(), replies);
      } else {
        stream.fail(error);
      }
    }

    @Override
    public void onComplete() {
      if (!called) {
        stream.fail(Frame.violation("a request without a message"));
      }
    }
  }
}
