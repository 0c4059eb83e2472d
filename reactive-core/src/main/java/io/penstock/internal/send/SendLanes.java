package io.penstock.internal.send;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.internal.context.LanesById;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.pending.Router;
import io.penstock.internal.pending.SendLane;
import io.penstock.internal.pending.Sender;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.source.SendSubscription;
import io.penstock.internal.transfer.TransferQueue;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Mono;

/** The sending ends of an endpoint's message ids. */
public final class SendLanes implements Router {
  private final Sender sender;
  private final TransferQueue transfers;
  private final LanesById<IdLane> ids = new LanesById<>(new IdLane[0]);

  public SendLanes(Sender sender, TransferQueue transfers) {
    this.sender = sender;
    this.transfers = transfers;
  }

  /** Returns the lane of an id if it has been used. Any thread may call this. */
  public @Nullable IdLane peek(int id) {
    return ids.get(id);
  }

  /** Returns the lane of an id, or throws if there is no such id. */
  public IdLane ofId(int id) {
    IdLane lane = ids.get(id);
    if (lane == null) {
      lane = new IdLane(sender, transfers, id);
      ids.put(id, lane);
    }
    return lane;
  }

  public boolean isUsed() {
    return ids.stream().findAny().isPresent();
  }

  @Override
  public SendLane route(InFlightOperation op) {
    return ofId(op.description().id()).route(op);
  }

  /** Returns a mono that sends a source's items for each subscriber. Any thread may call this. */
  public <T> Mono<Void> send(int id, Publisher<? extends T> source, Encoder<? super T> encoder) {
    requireNonNull(source, "messages");
    requireNonNull(encoder, "encoder");
    T known = Publishers.knownValue(source);
    // A value that exists already cannot be slowed, so it is bounded as an array is.
    if (known != null) {
      return sender.mono(this, DefaultOperation.send(id, known, encoder));
    }
    return Publishers.mono(
        subscriber ->
            new SendSubscription<T>(sender, () -> ofId(id), source, encoder, subscriber)
                .open(sender.context.isDirect()));
  }
}
