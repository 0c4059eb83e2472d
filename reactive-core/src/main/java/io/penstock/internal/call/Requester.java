package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.Encoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.receive.DecodingSubscription;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.SendPublishers;
import io.penstock.internal.send.Sender;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes the publishers of the calls that this side opens. Any thread may call this, and subscribe.
 */
public final class Requester {
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final Sender sender;
  private final SendPublishers publishers;
  private final CodecRunner decoders;
  private final CallTable table;

  public Requester(
      ProgressLoop loop,
      Handoff handoff,
      Sender sender,
      SendPublishers publishers,
      CodecRunner decoders,
      CallTable table) {
    this.loop = loop;
    this.handoff = handoff;
    this.sender = sender;
    this.publishers = publishers;
    this.decoders = decoders;
    this.table = table;
  }

  public <I, O> Mono<O> request(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return Publishers.mono(withMessage(InteractionType.REQUEST, route, message, encoder, decoder));
  }

  public <I, O> Flux<O> stream(
      String route, I message, Encoder<? super I> encoder, Decoder<? extends O> decoder) {
    return Publishers.flux(withMessage(InteractionType.STREAM, route, message, encoder, decoder));
  }

  private <I, O> Consumer<CoreSubscriber<? super O>> withMessage(
      InteractionType type,
      String route,
      I message,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    byte[] name = checkArguments(route, message, encoder, decoder);
    return subscriber -> {
      InFlightOperation op = new InFlightOperation().load(message, encoder);
      new MessageCall<O>(type, name, op, subscriber, decoder).open(handoff.prepare(op));
    };
  }

  public <I, O> Flux<O> channel(
      String route,
      Publisher<? extends I> messages,
      Encoder<? super I> encoder,
      Decoder<? extends O> decoder) {
    byte[] name = checkArguments(route, messages, encoder, decoder);
    return Publishers.flux(
        subscriber ->
            new DecodingSubscription<O>(loop, decoders, subscriber, decoder, false) {
              @Override
              protected ReceiveLane find() {
                CallStream stream = table.open(InteractionType.CHANNEL, name, requested());
                stream.send(publishers, messages, encoder, context(), null);
                return stream.receiveLane;
              }
            }.open(handoff.isDirect()));
  }

  private static byte[] checkArguments(
      String route, Object message, Encoder<?> encoder, Decoder<?> decoder) {
    requireNonNull(message, "message");
    requireNonNull(encoder, "encoder");
    requireNonNull(decoder, "decoder");
    return RouteTable.encode(route);
  }

  /** The subscription of a request or stream, which one message opens. */
  private final class MessageCall<O> extends DecodingSubscription<O> {
    private final InteractionType type;
    private final byte[] route;

    /** The message, until it is posted. */
    private @Nullable InFlightOperation message;

    MessageCall(
        InteractionType type,
        byte[] route,
        InFlightOperation message,
        CoreSubscriber<? super O> subscriber,
        Decoder<? extends O> decoder) {
      super(Requester.this.loop, decoders, subscriber, decoder, type == InteractionType.REQUEST);
      this.type = type;
      this.route = route;
      this.message = message;
    }

    @Override
    protected ReceiveLane find() {
      InFlightOperation op = requireNonNull(message);
      PenstockException invalid = op.error();
      if (invalid != null) {
        throw invalid;
      }
      CallStream stream =
          table.open(type, route, type == InteractionType.REQUEST ? Long.MAX_VALUE : requested());
      message = null;
      sender.post(stream.sendLane, op, stream);
      return stream.receiveLane;
    }

    @Override
    protected void release() {

      if (message != null) {
        message.discard();
        message = null;
      }
    }
  }
}
