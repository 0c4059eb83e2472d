package io.penstock.internal.datagram;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.reactor.LoopSubscription;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.send.InFlightOperation;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A port for acknowledged signals. */
public final class SignalStation extends Station {
  private static final int MAX_OUTSTANDING = 1024;

  private final SignalLane lane;

  private SignalStation(Home home, InetSocketAddress address, int maxOutstanding) {
    super(home, false, events -> home.ports().bindRequests(home.loop(), address, events));
    lane = new SignalLane(this, maxOutstanding);
  }

  /** Throws if an argument is invalid. */
  public static Mono<SignalStation> bind(Home home, String address, int maxOutstanding) {
    if (maxOutstanding < 1 || maxOutstanding > MAX_OUTSTANDING) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "maxOutstanding must be from 1 to " + MAX_OUTSTANDING + ", not " + maxOutstanding);
    }
    InetSocketAddress local = IpAddresses.local(address);
    return open(home, () -> new SignalStation(home, local, maxOutstanding));
  }

  public Mono<Void> send(String destination, int id, byte[] message) {
    requireNonNull(destination, "destination");
    return publishers.send(
        message,
        work -> {
          lane.check(message.length);
          return lane.expect(
              work, new Signal(IpAddresses.destination(destination), checkId(id), message));
        });
  }

  public Mono<Void> flush() {
    return publishers.flush();
  }

  public Flux<Signal> purge() {
    return Publishers.flux(subscriber -> new Purge(subscriber).open(false));
  }

  private final class Purge extends LoopSubscription<Signal> {
    private final ArrayDeque<InFlightOperation> candidates = new ArrayDeque<>();

    Purge(CoreSubscriber<? super Signal> subscriber) {
      super(home.loop(), subscriber);
    }

    @Override
    protected void start() {
      candidates.addAll(lane.pending());
      drain();
    }

    @Override
    protected void drain() {
      while (hasDemand() && !candidates.isEmpty()) {
        Signal purged = lane.purge(candidates.remove());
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
    Envelope envelope = accept(Envelope.Type.SIGNAL, request, 0, request.limit(), name);
    if (envelope == null) {
      return null;
    }
    return framer.reply(
        envelope,
        switch (inbox.offer(envelope, request, 0)) {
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
