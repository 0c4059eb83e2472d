package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.context.LanesById;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.reactor.Publishers;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The receiving ends of an endpoint's message ids. */
public final class ReceiveLanes {
  private final EndpointContext context;
  private final ReceiveBuffers buffers;
  private final LanesById<ReceiveLane> ids = new LanesById<>(new ReceiveLane[0]);
  private boolean ended;
  private @Nullable PenstockException error;

  public ReceiveLanes(EndpointContext context, ReceiveBuffers buffers) {
    this.context = context;
    this.buffers = buffers;
  }

  /** Returns the lane of an id if it has been used. Any thread may call this. */
  public @Nullable ReceiveLane peek(int id) {
    return ids.get(id);
  }

  /** Returns the lane of an id, or throws if there is no such id. */
  public ReceiveLane ofId(int id) {
    ReceiveLane lane = ids.get(id);
    if (lane == null) {
      lane = new ReceiveLane(context, buffers, id);
      ids.put(id, lane);
      if (ended) {
        lane.end(error);
      }
    }
    return lane;
  }

  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    requireNonNull(decoder, "decoder");
    return Publishers.flux(
        subscriber ->
            new DecodingSubscription<T>(context, subscriber, () -> ofId(id), decoder)
                .open(context.isDirect()));
  }

  public Mono<Long> nextLength(int id) {
    return Publishers.mono(
        subscriber ->
            new LengthSubscription(context.loop, subscriber, () -> ofId(id))
                .open(context.isDirect()));
  }

  public Mono<Long> receiveInto(int id, SliceList scatter) {
    return Publishers.mono(
        subscriber ->
            new ScatterSubscription(context.loop, subscriber, () -> ofId(id), scatter)
                .open(context.isDirect()));
  }

  /**
   * Returns how many messages wait. Any thread may call this and the next, and gets an answer that
   * may be out of date.
   */
  public long unread() {
    return ids.stream().mapToLong(ReceiveLane::unread).sum();
  }

  /** Returns whether waiting messages have a subscriber, or any id's has left since then. */
  public boolean wasReadSince(long nanos) {
    return ids.stream().anyMatch(lane -> lane.wasReadSince(nanos));
  }

  /** Ends every id, now and later, after what has arrived: with an error, or else by completing. */
  public void end(@Nullable PenstockException cause) {
    if (!ended) {
      ended = true;
      error = cause;
    }
    // Also when this is repeated, since a full heap may have cut it short.
    ids.stream().forEach(lane -> lane.end(error));
  }

  /** Ends every id at once, and drops what has arrived. */
  public void discard(PenstockException cause) {
    end(cause);
    ids.stream().forEach(lane -> lane.discard(cause));
  }

  /** Leaves the large messages of an ended endpoint to the collector, should nobody take them. */
  public void orphan() {
    ids.stream().forEach(ReceiveLane::orphan);
  }

  /** Asks for the credit back that idle ids need not keep. */
  public void trim() {
    ids.stream().forEach(lane -> lane.trim(context.loop.nanoTime()));
  }
}
