package io.penstock.internal.receive;

import static java.util.Objects.requireNonNull;

import io.penstock.Decoder;
import io.penstock.PenstockException;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.QueuedReplies;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.reactor.Publishers;
import io.penstock.internal.send.Handoff;
import io.penstock.internal.send.TrafficCounters;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The receiving ends of an endpoint's ids, the maker of those of its streams, and the credit that
 * they share.
 */
public final class ReceiveLanes {
  private final ProgressLoop loop;
  private final Handoff handoff;
  private final FrameWriter writer;
  private final ConnectionLimits own;
  private final MemoryAccount account;
  private final QueuedReplies replies;
  private final Rendezvous rendezvous;
  private final CodecRunner codecs;
  private final ReceiveCounters counters;
  private final WindowGrowth growth;
  private final EndpointCredit endpointCredit;
  private final AssemblyBuffers assembly = new AssemblyBuffers();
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
      MemoryAccount account,
      QueuedReplies replies,
      Rendezvous rendezvous,
      CodecRunner codecs) {
    this.loop = loop;
    this.handoff = handoff;
    this.writer = writer;
    this.own = own;
    this.account = account;
    this.replies = replies;
    this.rendezvous = rendezvous;
    this.codecs = codecs;
    this.counters = new ReceiveCounters(counters, maxShort);
    growth = new WindowGrowth(account, own);
    endpointCredit = new EndpointCredit(writer, growth, own);
  }

  /** Returns the lane of an id if it has been used. Any thread may call this. */
  public @Nullable ReceiveLane peek(int id) {
    return ids[id];
  }

  /** Returns the lane of an id, or throws if there is no such id. */
  public ReceiveLane ofId(int id) {
    ReceiveLane lane = ids[Frame.checkId(id)];
    if (lane == null) {
      lane = newLane(id, ReceiveLane.Content.MANY, null);
      ids[id] = lane;
      if (ended) {
        lane.end(error);
      }
    }
    return lane;
  }

  public ReceiveLane newLane(
      int id, ReceiveLane.Content content, ReceiveLane.@Nullable Owner owner) {
    return new ReceiveLane(
        id,
        content,
        owner,
        own,
        writer,
        counters,
        account,
        replies,
        growth,
        endpointCredit,
        rendezvous,
        assembly);
  }

  public <T> Flux<T> receive(int id, Decoder<? extends T> decoder) {
    requireNonNull(decoder, "decoder");
    return Publishers.flux(
        subscriber ->
            new DecodingSubscription<T>(loop, codecs, subscriber, decoder, false) {
              @Override
              protected ReceiveLane begin() {
                return ofId(id);
              }
            }.open(handoff.isDirect()));
  }

  public Mono<Long> nextLength(int id) {
    return Publishers.mono(
        subscriber ->
            new LengthSubscription(loop, subscriber, () -> ofId(id)).open(handoff.isDirect()));
  }

  public Mono<Long> receiveInto(int id, SliceList scatter) {
    return Publishers.mono(
        subscriber ->
            new ScatterSubscription(loop, subscriber, () -> ofId(id), scatter)
                .open(handoff.isDirect()));
  }

  /**
   * Handles {@link Frame#BORROWED} and {@link Frame#BEGIN_BORROWED}. The lane is null if its stream
   * has ended, and the credit goes back all the same.
   */
  public void onBorrowed(Frame frame, @Nullable ReceiveLane lane) {
    if (frame.lane() < Frame.FIRST_STREAM) {
      throw Frame.violation("a message that borrows the endpoint's credit, outside any call");
    }
    boolean whole = frame.type() == Frame.BORROWED;
    int length =
        whole ? frame.bytesLength(0) : (int) frame.amount(own.maxMessageSize(), "a message length");
    endpointCredit.window.charge(length + Frame.MESSAGE_CHARGE);
    if (lane == null || lane.isEnded()) {
      endpointCredit.window.free(length + Frame.MESSAGE_CHARGE);
    } else if (whole) {
      lane.onMessage(frame.buffer(), frame.bytesAt(0), length, true);
    } else {
      lane.onBegin(length, true);
    }
  }

  /**
   * Checks and charges the message of a {@link Frame#REQUEST} or {@link Frame#REPLY}. Its caller
   * must {@link #repay} it or pass it on.
   */
  public void admit(int length) {
    if (!own.isElastic() || length > own.maxMessageSize()) {
      throw Frame.violation(
          "a request or reply in one frame that is too long, or was not agreed on");
    }
    if (own.borrows(length)) {
      endpointCredit.window.charge(length + Frame.MESSAGE_CHARGE);
    }
  }

  /** Notes that an admitted message has been taken without a lane. */
  public void count(int length) {
    counters.count(1, length, length);
  }

  public void repay(int length) {
    if (own.borrows(length)) {
      endpointCredit.window.free(length + Frame.MESSAGE_CHARGE);
    }
  }

  /** Gives an admitted message to a new lane after all. */
  public void passOn(ReceiveLane lane, ByteBuffer packet, int at, int length) {
    lane.onMessage(packet, at, length, own.borrows(length));
  }

  /** Counts an admitted request until the result is released, which repays it. */
  public HeldRequest hold(int length) {
    return new HeldRequest(
        account, length + Frame.MESSAGE_CHARGE, own.borrows(length) ? endpointCredit.window : null);
  }

  /** Handles {@link Frame#RETURN} for the endpoint's credit. */
  public void onEndpointReturn(Frame frame) {
    endpointCredit.window.onReturn(frame);
  }

  /** Returns by how much the windows of all streams have grown. */
  public long streamGrowth() {
    return growth.ofStreams();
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
      openIds().forEach(lane -> lane.end(cause));
    }
  }

  /** Ends every id at once, and drops what has arrived. */
  public void discard(PenstockException cause) {
    end(cause);
    openIds().forEach(lane -> lane.discard(cause));
  }

  /** Gives back all that was promised to the peer of an endpoint that has ended. */
  public void close() {
    growth.releaseAll();
    rendezvous.close();
    openIds().forEach(ReceiveLane::orphan);
  }

  /** Frees what an idle endpoint need not keep. */
  public void trim() {
    growth.trim(loop.nanoTime());
    replies.recheck();
    assembly.trim();
    codecs.forget();
    rendezvous.trim();
  }
}
