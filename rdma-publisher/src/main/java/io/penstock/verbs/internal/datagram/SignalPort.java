package io.penstock.verbs.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.reactor.LoopSubscription;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.send.InFlightOperation;
import io.penstock.internal.wire.Frame;
import io.penstock.verbs.Signals;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A port for acknowledged signals. */
public final class SignalPort extends DatagramPort implements Signals {
  private static final int MAX_OUTSTANDING = 1024;

  private final SignalLane lane;

  private SignalPort(PortContext context, InetSocketAddress address, int maxOutstanding) {
    super(context, false, events -> context.ports().bindRequests(context.loop(), address, events));
    lane = new SignalLane(scheduler, requests, codec, counters, this::wake, maxOutstanding);
  }

  /** Implements {@link Signals#bind}. */
  public static Mono<Signals> bind(Node node, String address, int maxOutstanding) {
    requireNonNull(address, "address");
    return PortContext.open(node, context -> bind(context, address, maxOutstanding));
  }

  /** Throws if an argument is invalid. */
  static Mono<SignalPort> bind(PortContext context, String address, int maxOutstanding) {
    if (maxOutstanding < 1 || maxOutstanding > MAX_OUTSTANDING) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "maxOutstanding must be from 1 to " + MAX_OUTSTANDING + ", not " + maxOutstanding);
    }
    InetSocketAddress local = IpAddresses.local(address);
    return open(context, () -> new SignalPort(context, local, maxOutstanding));
  }

  @Override
  public Mono<Void> send(String destination, int id, byte[] message) {
    requireNonNull(destination, "destination");
    return publishers.send(
        message,
        work -> {
          lane.check(message.length);
          return lane.expect(
              work,
              new OutboundSignal(IpAddresses.destination(destination), Frame.checkId(id), message));
        });
  }

  @Override
  public Mono<Void> flush() {
    return publishers.flush();
  }

  @Override
  public Flux<Unsent> purge() {
    return Publishers.flux(subscriber -> new PurgeSubscription(subscriber).open(false));
  }

  private final class PurgeSubscription extends LoopSubscription<Unsent> {
    private final ArrayDeque<InFlightOperation> candidates = new ArrayDeque<>();

    PurgeSubscription(CoreSubscriber<? super Unsent> subscriber) {
      super(SignalPort.this.loop, subscriber);
    }

    @Override
    protected void start() {
      candidates.addAll(lane.pending());
      drain();
    }

    @Override
    protected void drain() {
      while (hasDemand() && !candidates.isEmpty()) {
        OutboundSignal purged = lane.purge(candidates.remove());
        if (purged != null) {
          emit(purged);
        }
      }
      if (candidates.isEmpty()) {
        end(null);
      }
    }

    @Override
    protected void stop() {
      candidates.clear();
    }
  }

  @Override
  public void onFrame(ByteBuffer buffer, int offset, int length) {
    throw new IllegalStateException("a port without queues got a datagram");
  }

  @Override
  public byte @Nullable [] onRequest(ByteBuffer request) {
    Envelope envelope =
        codec.expect(Envelope.Type.SIGNAL, request, 0, request.limit(), codec.localName());
    if (envelope == null) {
      return null;
    }
    // A repeated request gets the verdict of the first, so the sender hears one outcome whichever
    // reply reaches it.
    return codec.reply(
        envelope,
        switch (receiver.offer(envelope, request, 0)) {
          case NEW, RECEIVED -> Envelope.Type.ACCEPTED;
          case DROPPED -> Envelope.Type.FULL;
          case UNKNOWN -> Envelope.Type.STALE;
        });
  }

  @Override
  void onEnded(PenstockException cause) {
    lane.failOutstanding(cause);
  }
}
