package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.Errors;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.receive.DecodingSubscription;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.send.Sender;
import io.penstock.internal.send.SingleFrameSender;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.EncodedRoute;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes the publishers of the calls that this side opens. Any thread may call for those, and
 * subscribe.
 */
public final class Requester {
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final Sender sender;
  private final SingleFrameSender frames;
  private final SendPublishers publishers;
  private final ReceiveLanes receiveLanes;
  private final CodecRunner decoders;
  private final CallTable table;
  private final MetadataExchange exchange;
  private final RouteCache routes = new RouteCache();

  public Requester(
      ProgressLoop loop,
      Handoff handoff,
      Sender sender,
      SingleFrameSender frames,
      SendPublishers publishers,
      ReceiveLanes receiveLanes,
      CodecRunner decoders,
      CallTable table,
      MetadataExchange exchange) {
    this.loop = loop;
    this.handoff = handoff;
    this.sender = sender;
    this.frames = frames;
    this.publishers = publishers;
    this.receiveLanes = receiveLanes;
    this.decoders = decoders;
    this.table = table;
    this.exchange = exchange;
  }

  <I, O> Mono<O> request(
      String route,
      EncodedMetadata metadata,
      I message,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    return Publishers.mono(
        subscriber ->
            new MessageCall<I, O>(
                    InteractionType.REQUEST, route, metadata, message, encoder, subscriber, decoder)
                .open());
  }

  <I, O> Flux<O> stream(
      String route,
      EncodedMetadata metadata,
      I message,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    return Publishers.flux(
        subscriber ->
            new MessageCall<I, O>(
                    InteractionType.STREAM, route, metadata, message, encoder, subscriber, decoder)
                .open());
  }

  <I, O> Flux<O> channel(
      String route,
      EncodedMetadata metadata,
      Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    return Publishers.flux(
        subscriber ->
            new DecodingSubscription<O>(loop, decoders, subscriber, decoder, false) {
              @Override
              protected ReceiveLane begin() {
                CallStream stream;
                try {
                  stream =
                      table.open(announce(metadata), InteractionType.CHANNEL, route, requested());
                } catch (PenstockException e) {
                  throw Errors.neverStarted(e);
                }
                stream.send(publishers, messages, encoder, context(), null);
                return stream.receiveLane;
              }
            }.open(handoff.isDirect()));
  }

  /** Returns the id of a new call, whose metadata is sent; or throws why there can be none. */
  private int announce(EncodedMetadata metadata) {
    int id = table.newId();
    exchange.send(id, metadata);
    return id;
  }

  /** Handles {@link Frame#REPLY}. */
  public void onReply(Frame frame) {
    int length = frame.bytesLength(0);
    receiveLanes.admit(length);
    OpenCall call = table.get(frame.lane());
    if (call instanceof Requester.MessageCall<?, ?> request) {
      request.onReply(frame.buffer(), frame.bytesAt(0), length);
    } else if (call == null
        || (call instanceof CallStream stream && stream.receiveLane.isEnded())) {
      receiveLanes.repay(length);
    } else {
      throw Frame.violation("a reply in one frame to a call that was no request in one frame");
    }
  }

  /**
   * The subscription of a request or stream, which one message opens. A request that leaves as one
   * frame is its own entry in the table, until its reply comes or anything else makes it a stream.
   */
  private final class MessageCall<I, O> extends DecodingSubscription<O> implements OpenCall {
    private final InteractionType type;
    private final String route;
    private final EncodedMetadata metadata;
    private final Encoder<? super I> encoder;

    // Until it is sent, the message is in one of these two: the second once it is encoded.
    private @Nullable I value;
    private @Nullable InFlightOperation handedOver;

    /** Its stream id for as long as it is in the table itself, and otherwise 0. */
    private int id;

    MessageCall(
        InteractionType type,
        String route,
        EncodedMetadata metadata,
        I value,
        Encoder<? super I> encoder,
        CoreSubscriber<? super O> subscriber,
        Decoder<? extends O> decoder) {
      super(Requester.this.loop, decoders, subscriber, decoder, type == InteractionType.REQUEST);
      this.type = type;
      this.route = route;
      this.metadata = metadata;
      this.value = value;
      this.encoder = encoder;
    }

    void open() {
      boolean direct = handoff.isDirect();
      // A value that is serialized to learn its size must be kept so, in case one frame will not
      // do.
      if (!direct || encoder instanceof SerializingEncoder) {
        InFlightOperation message = new InFlightOperation().load(requireNonNull(value), encoder);
        handoff.handOver(message);
        handedOver = message;
        value = null;
      }
      open(direct);
    }

    @Override
    protected @Nullable ReceiveLane begin() {
      try {
        return send();
      } catch (PenstockException e) {
        throw Errors.neverStarted(e);
      }
    }

    /** Whatever this throws, it throws before the frame that opens the call. */
    private @Nullable ReceiveLane send() {
      EncodedRoute name = routes.encode(route);
      int next = announce(metadata);
      InFlightOperation message = handedOver;
      if (type != InteractionType.REQUEST
          || !(message == null
              ? frames.trySend(next, name, requireNonNull(value), encoder)
              : frames.trySend(next, name, message))) {
        return openStream(next);
      }
      value = null;
      handedOver = null;
      id = next;
      table.add(this);
      return null;
    }

    private ReceiveLane openStream(int next) {
      InFlightOperation message =
          handedOver != null
              ? handedOver
              : new InFlightOperation().load(requireNonNull(value), encoder);
      PenstockException invalid = message.error();
      if (invalid != null) {
        throw invalid;
      }
      CallStream stream =
          table.open(
              next, type, route, type == InteractionType.REQUEST ? Long.MAX_VALUE : requested());
      value = null;
      handedOver = null;
      sender.post(stream.sendLane, message, stream);
      return stream.receiveLane;
    }

    void onReply(ByteBuffer packet, int at, int length) {
      if (!hasDemand()) {
        CallStream stream = asStream();
        receiveLanes.passOn(stream.receiveLane, packet, at, length);
        stream.onEnd();
        return;
      }
      leaveTable();
      try {
        receiveLanes.count(length);
        // Before the subscriber runs, so that the refund leaves with the call that it may make
        // next.
        receiveLanes.repay(length);
        take(packet, at, length);
      } catch (Error e) {
        // It has left the table, so the endpoint's end would not reach it.
        loop.recovery().onThrown(this, e);
      }
    }

    private void leaveTable() {
      table.onInactive(id);
      table.remove(this);
      id = 0;
    }

    @Override
    protected void release() {
      if (id != 0) {
        table.writeCancel(id);
        leaveTable();
      } else if (handedOver != null) {
        handedOver.discard();
        handedOver = null;
      }
    }

    @Override
    public int id() {
      return id;
    }

    @Override
    public String route() {
      return route;
    }

    @Override
    public CallStream asStream() {
      CallStream stream = table.upgrade(id, route, null);
      id = 0;
      stream.onRequestSent();
      attach(stream.receiveLane);
      return stream;
    }

    @Override
    public void onFrame(Frame frame) {
      asStream().onFrame(frame);
    }

    @Override
    public void cut(PenstockException cause) {
      asStream().cut(cause);
    }

    @Override
    public void abort(Throwable error, boolean atOnce) {
      asStream().abort(error, atOnce);
    }
  }
}
