package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.TrafficCounters;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The receiving ends of an endpoint's ids, and the maker of those of its streams. */
public final class ReceiveLanes {
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final FrameWriter writer;
  private final TrafficCounters counters;
  private final ConnectionLimits own;
  private final int maxShort;
  private final Rendezvous rendezvous;
  private final CodecRunner codecs;
  private final UnreadMessages.Spare spare = new UnreadMessages.Spare();
  private final @Nullable ReceiveLane[] ids = new ReceiveLane[Frame.FIRST_STREAM];
  private boolean ended;
  private @Nullable PenstockException error;

  /** Creates the lanes of an endpoint whose decoders run in {@code codecs}. */
  public ReceiveLanes(
      ProgressLoop loop,
      Handoff handoff,
      FrameWriter writer,
      TrafficCounters counters,
      ConnectionLimits own,
      int maxShort,
      Rendezvous rendezvous,
      CodecRunner codecs) {
    this.loop = loop;
    this.handoff = handoff;
    this.writer = writer;
    this.counters = counters;
    this.own = own;
    this.maxShort = maxShort;
    this.rendezvous = rendezvous;
    this.codecs = codecs;
  }

  /** Returns the lane of an id, or throws if there is no such id. */
  public ReceiveLane ofId(int id) {
    ReceiveLane lane = ids[Frame.checkId(id)];
    if (lane == null) {
      lane = create(id, own.window(), null);
      ids[id] = lane;
      if (ended) {
        lane.end(error);
      }
    }
    return lane;
  }

  public ReceiveLane newStream(int stream, ReceiveLane.Owner owner) {
    return create(stream, own.streamWindow(), owner);
  }

  private ReceiveLane create(int id, int window, ReceiveLane.@Nullable Owner owner) {
    return new ReceiveLane(
        writer,
        counters,
        rendezvous,
        new UnreadMessages(spare),
        maxShort,
        own.maxMessageSize(),
        id,
        window,
        owner);
  }

  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    requireNonNull(decoder, "decoder");
    return Publishers.flux(
        subscriber ->
            new DecodingSubscription<T>(loop, codecs, subscriber, decoder, false) {
              @Override
              protected ReceiveLane find() {
                return ofId(id);
              }
            }.open(handoff.isDirect()));
  }

  public Mono<Long> receiveInto(int id, SliceList scatter) {
    return Publishers.mono(
        subscriber ->
            new ScatterSubscription(loop, subscriber, () -> ofId(id), scatter)
                .open(handoff.isDirect()));
  }

  private List<ReceiveLane> openIds() {
    return Arrays.stream(ids).filter(Objects::nonNull).toList();
  }

  public boolean hasUnread() {
    return openIds().stream().anyMatch(ReceiveLane::hasUnread);
  }

  /** Ends every id, now and later, after what has arrived: with an error, or else by completing. */
  public void end(@Nullable PenstockException cause) {
    if (!ended) {
      ended = true;
      error = cause;
      openIds().forEach(receiveLane -> receiveLane.end(cause));
    }
  }

  /** Ends every id at once, and drops what has arrived. */
  public void discard(PenstockException cause) {
    end(cause);
    openIds().forEach(receiveLane -> receiveLane.discard(cause));
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    spare.drop();
    codecs.forget();
    rendezvous.trim();
  }
}
