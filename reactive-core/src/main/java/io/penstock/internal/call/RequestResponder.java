package io.penstock.internal.call;

import static java.util.Objects.requireNonNull;

import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.codec.SerializingEncoder;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.receive.HeldRequest;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.send.Sender;
import io.penstock.internal.send.SingleFrameSender;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.EncodedRoute;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.Fuseable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Answers the requests that come as one frame. Each needs one small record, and becomes a {@link
 * CallStream} only if it has to wait or its reply is no single frame.
 */
public final class RequestResponder {
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final Sender sender;
  private final SingleFrameSender frames;
  private final FrameWriter writer;
  private final ReceiveLanes receiveLanes;
  private final CodecRunner decoders;
  private final QueuedReplies replies;
  private final CallTable table;
  private final StreamResponder streams;
  private final MetadataExchange exchange;
  private final CallSettings settings;
  private final Supplier<Endpoint> endpoint;
  private final EncodedRoute name = EncodedRoute.reusable();

  public RequestResponder(
      ProgressLoop loop,
      Handoff handoff,
      Sender sender,
      SingleFrameSender frames,
      FrameWriter writer,
      ReceiveLanes receiveLanes,
      CodecRunner decoders,
      QueuedReplies replies,
      CallTable table,
      StreamResponder streams,
      MetadataExchange exchange,
      CallSettings settings,
      Supplier<Endpoint> endpoint) {
    this.loop = loop;
    this.handoff = handoff;
    this.sender = sender;
    this.frames = frames;
    this.writer = writer;
    this.receiveLanes = receiveLanes;
    this.decoders = decoders;
    this.replies = replies;
    this.table = table;
    this.streams = streams;
    this.exchange = exchange;
    this.settings = settings;
    this.endpoint = endpoint;
  }

  /** Handles {@link Frame#REQUEST}. */
  public void onRequest(Frame frame) {
    int id = frame.lane();
    table.checkPeersId(id);
    name.read(frame);
    int at = frame.bytesAt(name.words());
    int length = frame.bytesLength(name.words());
    receiveLanes.admit(length);
    EncodedMetadata metadata = exchange.take(id);
    RouteTable.Route<?, ?> route;
    try {
      table.checkAccepting();
      route = settings.routes().findRequest(name);
      table.checkRoom("the peer");
    } catch (PenstockException e) {
      receiveLanes.repay(length);
      table.writeRefusal(id, e);
      return;
    }
    if (replies.hasRoom()) {
      receiveLanes.count(length);
      serve(id, route, metadata, frame.buffer(), at, length);
    } else {
      // In a lane, it waits until the endpoint's replies have left.
      receiveLanes.passOn(
          streams.open(id, 1, route, metadata).receiveLane, frame.buffer(), at, length);
    }
  }

  private <I, O> void serve(
      int id,
      RouteTable.Route<I, O> route,
      EncodedMetadata metadata,
      ByteBuffer packet,
      int at,
      int length) {
    ReplySubscriber<O> call = new ReplySubscriber<>(id, length, route, metadata);
    try {
      Publisher<? extends O> result = handle(call, route, packet, at, length);
      // Reactor marks the results that are known already, such as Mono.just, which need no
      // subscriber.
      if (result instanceof Fuseable.ScalarCallable<?> known) {
        call.onKnown(known);
      } else {
        result.subscribe(call);
      }
    } catch (Throwable e) {
      call.abandon(Exceptions.unwrap(e));
    }
    call.awaitAnswer();
  }

  private <I, O> Publisher<? extends O> handle(
      ReplySubscriber<O> call,
      RouteTable.Route<I, O> route,
      ByteBuffer packet,
      int at,
      int length) {
    I request;
    try {
      request = decoders.decode(route.decoder(), packet, at, length);
    } catch (PenstockException e) {
      return call.incoming().<O>rejectUndecodable(e);
    }
    return IncomingCall.isIndirect(settings)
        ? call.incoming().<I, O>invoke(requireNonNull(route.ofOne()), request)
        : IncomingCall.<I, O>apply(requireNonNull(route.ofOne()), endpoint.get(), request);
  }

  /**
   * Waits for one handler's result.
   *
   * <pre>
   * CALLING -> WAITING   the handler has returned without an answer; it is now in the table, and counted
   * CALLING, WAITING -> DONE   it was answered, cancelled or cut, or a stream has taken over
   * </pre>
   */
  private final class ReplySubscriber<O> implements CoreSubscriber<O>, OpenCall {
    private final int id;
    private final int requestLength;
    private final RouteTable.Route<?, O> route;
    private final EncodedMetadata metadata;

    /**
     * Made when it is first needed, which for most calls is never. Threads that race make equal
     * ones.
     */
    private @Nullable IncomingCall incoming;

    private State state = State.CALLING;
    private @Nullable HeldRequest request;
    private @Nullable Subscription upstream;

    /** Whether the result has signalled an answer. Its signals are serial, which orders this. */
    private boolean answered;

    ReplySubscriber(
        int id, int requestLength, RouteTable.Route<?, O> route, EncodedMetadata metadata) {
      this.id = id;
      this.requestLength = requestLength;
      this.route = route;
      this.metadata = metadata;
    }

    IncomingCall incoming() {
      IncomingCall known = incoming;
      if (known == null) {
        known = new IncomingCall(settings, endpoint.get(), route, metadata);
        incoming = known;
      }
      return known;
    }

    @Override
    public Context currentContext() {
      return incoming().context();
    }

    @SuppressWarnings("unchecked") // The callable is the publisher of O itself.
    void onKnown(Fuseable.ScalarCallable<?> known) throws Exception {
      O value = (O) known.call();
      if (value == null) {
        complete();
      } else {
        reply(value);
      }
    }

    void awaitAnswer() {
      if (state == State.CALLING) {
        state = State.WAITING;
        request = receiveLanes.hold(requestLength);
        table.add(this);
      }
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      if (handoff.isDirect()) {
        start(subscription);
      } else {
        loop.enqueue(() -> start(subscription));
      }
    }

    private void start(Subscription subscription) {
      if (state == State.DONE) {
        cancel(subscription);
        return;
      }
      upstream = subscription;
      try {
        subscription.request(1);
      } catch (Throwable e) {
        abandon(e);
      }
    }

    @Override
    public void onNext(O value) {
      requireNonNull(value, "a handler emitted null");
      if (answered) {
        Operators.onNextDropped(value, currentContext());
        return;
      }
      answered = true;
      if (handoff.isDirect()) {
        reply(value);
        return;
      }
      InFlightOperation message =
          new InFlightOperation().load(value, route.encoder()).asRequested();
      handoff.handOver(message);
      loop.enqueue(() -> reply(message));
    }

    @Override
    public void onError(Throwable error) {
      if (!answered) {
        answered = true;
        handoff.run(() -> fail(error));
      } else {
        Operators.onErrorDropped(error, currentContext());
      }
    }

    @Override
    public void onComplete() {
      if (!answered) {
        answered = true;
        handoff.run(this::complete);
      }
    }

    private void reply(O value) {
      if (state == State.DONE) {
        Operators.onDiscard(value, currentContext());
        return;
      }
      try {
        if (route.encoder() instanceof SerializingEncoder) {
          reply(new InFlightOperation().load(value, route.encoder()).asRequested());
        } else if (frames.trySend(id, null, value, route.encoder())) {
          end();
        } else {
          replyOnStream(new InFlightOperation().load(value, route.encoder()).asRequested());
        }
      } catch (PenstockException e) {
        fail(e);
      }
    }

    private void reply(InFlightOperation message) {
      if (state == State.DONE) {
        message.discard();
      } else if (frames.trySend(id, null, message)) {
        end();
      } else {
        replyOnStream(message);
      }
    }

    private void replyOnStream(InFlightOperation message) {
      awaitAnswer();
      state = State.DONE;
      table
          .upgrade(id, route.name(), incoming())
          .reply(sender, message, requireNonNull(request), replies);
    }

    private void complete() {
      if (state != State.DONE) {
        writer.control(Frame.END, id);
        end();
      }
    }

    /** Fails a call whose result has thrown, and so may not have ended. */
    void abandon(Throwable error) {
      loop.recovery().onCallbackThrew(error);
      if (state != State.DONE) {
        incoming().report(writer, id, error);
        cancel();
      }
    }

    private void fail(Throwable error) {
      if (state != State.DONE) {
        incoming().report(writer, id, error);
        end();
      }
    }

    private void end() {
      if (state == State.CALLING) {
        receiveLanes.repay(requestLength);
      } else {
        requireNonNull(request).release();
        table.onInactive(id);
        table.remove(this);
      }
      state = State.DONE;
    }

    @Override
    public int id() {
      return id;
    }

    @Override
    public String route() {
      return route.name();
    }

    @Override
    public int metadataLength() {
      return metadata.length();
    }

    @Override
    public @Nullable CallStream asStream() {
      return null;
    }

    @Override
    public void onFrame(Frame frame) {
      if (frame.type() == Frame.ERROR || frame.type() == Frame.STOP) {
        cancel();
      }
    }

    @Override
    public void cut(PenstockException cause) {
      table.writeCut(id);
      cancel();
    }

    @Override
    public void abort(Throwable error, boolean atOnce) {
      cancel();
    }

    /** The handler's code hears of it from a task of its own. */
    private void cancel() {
      end();
      if (upstream != null) {
        Subscription source = upstream;
        loop.execute(() -> cancel(source));
      }
    }

    /** What the handler's clean-up throws is its own fault, and must not count as a lost task. */
    private void cancel(Subscription source) {
      try {
        source.cancel();
      } catch (Throwable e) {
        Operators.onErrorDropped(e, currentContext());
      }
    }
  }

  private enum State {
    CALLING,
    WAITING,
    DONE
  }
}
