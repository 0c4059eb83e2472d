package io.penstock.internal.send;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.GrantFrame;
import io.penstock.internal.wire.MessageBatch;
import io.penstock.internal.wire.OfferFrame;
import io.penstock.spi.Transfer;
import io.penstock.spi.os.Sizes;
import io.penstock.spi.os.Words;
import org.jspecify.annotations.Nullable;

/**
 * The sending end of one id or stream. A message is paid with the lane's own credit, or else
 * borrows the endpoint's, or else waits: for credit if the window could hold it, and for a grant if
 * it is large.
 */
public final class CreditedLane extends MessageLane {

  /** A part shorter than this is not worth the end of a packet. */
  private static final int MIN_PART = 1024;

  /**
   * The endpoint credit that items leave alone, so that a stream costs no request its one round
   * trip.
   */
  private static final int KEPT_FOR_REQUESTS = (64 << 10) + Frame.MESSAGE_CHARGE;

  /** How far the first operation has got. */
  private enum Phase {
    NEW,
    PARTS,
    WRITING
  }

  private final FrameWriter writer;
  private final MessageBatch batch;
  private final TransferQueue transfers;
  private final CodecRunner codecs;
  private final TrafficCounters counters;
  private final ConnectionLimits peer;
  private final SendWindow window;
  private final SendWindow endpointCredit;
  private final int id;
  private final boolean single;
  private final int maxShort;
  private final int maxWhole;

  /** The longest message that is short enough for a batch, and never large. */
  private final int maxBatched;

  private final long messageHeader;
  private @Nullable OutboundOffers offers;
  private Phase phase = Phase.NEW;
  private boolean gathering;
  private boolean saidBlocked;

  /** Whether a queued operation may be large and not yet offered. */
  private boolean unoffered;

  /**
   * Creates a lane, which carries a {@code single} request or reply, or else any number of
   * messages.
   */
  CreditedLane(
      SendScheduler scheduler,
      FrameWriter writer,
      MessageBatch batch,
      TransferQueue transfers,
      CodecRunner codecs,
      TrafficCounters counters,
      ConnectionLimits peer,
      SendWindow endpointCredit,
      int id,
      boolean single) {
    super(scheduler);
    this.writer = writer;
    this.batch = batch;
    this.transfers = transfers;
    this.codecs = codecs;
    this.counters = counters;
    this.peer = peer;
    this.endpointCredit = endpointCredit;
    this.id = id;
    this.single = single;
    window =
        new SendWindow(Frame.isId(id) ? peer.window() : peer.streamWindow(), peer.windowLimit());
    maxShort = transfers.limits().maxShort();
    maxWhole = Math.min(writer.maxBody(), peer.maxMessageSize());
    maxBatched =
        Math.min(Math.min(Frame.MAX_SMALL, maxWhole), window.floor() - Frame.MESSAGE_CHARGE);
    messageHeader = Frame.header(Frame.MESSAGE, id, 0);
  }

  /** Returns the size of its window. Any thread may call this. */
  public int window() {
    return window.size();
  }

  /** Returns what is left of its window. Any thread may call this. */
  public int credit() {
    return window.credit();
  }

  @Override
  protected boolean isTransient() {
    return !Frame.isId(id);
  }

  @Override
  protected boolean isAwaited() {
    return offers != null && offers.count() > 0;
  }

  @Override
  public void check(long length) {
    int limit = peer.maxMessageSize();
    if (length > limit) {
      throw new PenstockException(
          Reason.TOO_LARGE,
          "a message of "
              + Sizes.format(length)
              + " exceeds the peer's limit of "
              + Sizes.format(limit)
              + "; split it, use put, or raise maxMessageSize there");
    }
  }

  /**
   * On an id, large is what exceeds the first window, so that it waits for demand however far the
   * window has grown.
   */
  private boolean isLarge(long length) {
    return length + Frame.MESSAGE_CHARGE > (Frame.isId(id) ? window.floor() : window.size());
  }

  /**
   * Returns how much of the endpoint's credit this lane may take. Items borrow only until their own
   * window has grown.
   */
  private int borrowable() {
    if (single) {
      return endpointCredit.credit();
    }
    return Frame.isId(id) || window.size() > window.floor()
        ? 0
        : Math.max(0, endpointCredit.credit() - KEPT_FOR_REQUESTS);
  }

  /** Returns the window that can pay for a message now, or null. */
  private @Nullable SendWindow payer(int length) {
    int cost = length + Frame.MESSAGE_CHARGE;
    if (cost <= window.credit() && !isLarge(length)) {
      return window;
    }
    return cost <= borrowable() ? endpointCredit : null;
  }

  @Override
  protected int room(int length) {
    long cost = (long) length + Frame.MESSAGE_CHARGE;
    return (int) ((isLarge(length) ? 0 : window.credit() / cost) + borrowable() / cost);
  }

  /**
   * Large messages use no credit, but the window still says how many bytes the link needs under
   * way.
   */
  @Override
  protected long roomBehind(long queuedBytes) {
    return isAwaited() && peer.offerLimit(id) > 1 ? window.size() - queuedBytes : 0;
  }

  /** This is the hottest path, so what can be known beforehand is in {@link #maxBatched}. */
  @Override
  protected <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {
    if (length > maxBatched
        || length + Frame.MESSAGE_CHARGE > window.credit()
        || !isClear()
        || !(batch.hasRoom(length) || writer.openBatch(length))) {
      return trySendInPlace(value, encoder, length);
    }
    batch.add(messageHeader, value, encoder, length);
    counters.countSent(length, ByteArrayCodec.is(encoder) && length <= maxShort);
    window.spend(length + Frame.MESSAGE_CHARGE);
    return true;
  }

  private <T> boolean trySendInPlace(T value, Encoder<? super T> encoder, int length) {
    SendWindow payer = length <= maxWhole && isClear() ? payer(length) : null;
    int at = payer == null ? FrameWriter.NO_ROOM : writer.reserve(length);
    if (payer == null || at == FrameWriter.NO_ROOM) {
      return false;
    }
    codecs.encode(value, encoder, writer.buffer(), at, length);
    writer.append(payer == window ? Frame.MESSAGE : Frame.BORROWED, id, length);
    counters.countSent(length, ByteArrayCodec.is(encoder) && length <= maxShort);
    payer.spend(length + Frame.MESSAGE_CHARGE);
    return true;
  }

  @Override
  protected boolean accepts(InFlightOperation op) {
    int length = (int) op.data().length();
    if (payer(length) != null) {
      return writer.reserve(length <= maxWhole ? length : Frame.WORD) != FrameWriter.NO_ROOM;
    }
    if (isLarge(length)) {
      return writer.reserve(OfferFrame.SIZE) != FrameWriter.NO_ROOM;
    }
    block();
    return false;
  }

  /** Tells the receiver, once for each answer, that it is what holds this lane up. */
  private Advance block() {
    if (!saidBlocked) {
      saidBlocked = true;
      writer.control(Frame.BLOCKED, id);
    }
    return Advance.BLOCKED;
  }

  @Override
  protected Advance advance(InFlightOperation op) {
    OutboundOffers.Offer offer = offers == null ? null : offers.of(op);
    if (unoffered && phase == Phase.NEW) {
      offerAhead(op);
    }
    return switch (phase) {
      case NEW -> offer == null ? begin(op, (int) op.data().length()) : beginLarge(op, offer);
      case PARTS -> writePart(op);
      case WRITING -> writeDirect(op, requireNonNull(requireNonNull(offer).grant));
    };
  }

  private Advance begin(InFlightOperation op, int length) {
    SendWindow payer = payer(length);
    if (payer == null) {
      return isLarge(length) ? offer(op) : block();
    }
    boolean whole = length <= maxWhole;
    int at = writer.reserve(whole ? length : Frame.WORD);
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    gathering = mayGather(op);
    if (whole) {
      op.tier(op.isArray() && length <= maxShort ? Tier.SHORT : Tier.BCOPY);
      write(payer == window ? Frame.MESSAGE : Frame.BORROWED, op, at, length, length);
    } else {
      // An encoder or a file that fails must do so before the peer has heard of the message.
      op.materialize(codecs);
      if (op.mayFault()) {
        op.snapshot(codecs);
      }
      Words.putLong(writer.buffer(), at, length);
      writer.append(payer == window ? Frame.BEGIN : Frame.BEGIN_BORROWED, id, Frame.WORD);
      phase = Phase.PARTS;
    }
    op.begin();
    payer.spend(length + Frame.MESSAGE_CHARGE);
    return whole ? Advance.DONE : Advance.MORE;
  }

  private boolean mayGather(InFlightOperation op) {
    SliceList slices = op.data().gather();
    return slices != null
        && !op.mayFault()
        && transfers.gathers(slices.length())
        && transfers.tryRegister(slices);
  }

  private void write(int type, InFlightOperation op, int at, int leastGathered, int length) {
    if (gathering && transfers.gather(writer, type, id, op, leastGathered, length)) {
      op.tier(Tier.ZCOPY);
    } else {
      op.write(codecs, writer.buffer(), at, length);
      writer.append(type, id, length);
    }
  }

  private Advance writePart(InFlightOperation op) {
    long remaining = op.data().remaining();
    int at = writer.reserve((int) Math.min(remaining, MIN_PART));
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    write(
        Frame.PART,
        op,
        at,
        transfers.limits().minGatheredPacket(),
        (int) Math.min(remaining, writer.room()));
    return op.data().remaining() > 0 ? Advance.MORE : done(op);
  }

  private Advance done(InFlightOperation op) {
    phase = Phase.NEW;
    if (offers != null) {
      offers.onSent(op);
    }
    return Advance.DONE;
  }

  private OutboundOffers offers() {
    if (offers == null) {
      offers = new OutboundOffers(writer, transfers, id);
    }
    return offers;
  }

  private Advance offer(InFlightOperation op) {
    if (writer.reserve(OfferFrame.SIZE) == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    offers().add(op, 0);
    if (unoffered) {
      offerAhead(op);
    }
    return Advance.BLOCKED;
  }

  @Override
  protected void onQueued(InFlightOperation op) {
    InFlightOperation first = head;
    if (first != null && first != op && peer.offerLimit(id) > 1 && isLarge(op.data().length())) {
      unoffered = true;
      if (isAwaited()) {
        offerAhead(first);
      }
    }
  }

  /**
   * Offers the large messages behind the first operation, so that their grants come while it is
   * sent. Offers keep the order of the queue, so this stops at the first that it cannot make.
   */
  private void offerAhead(InFlightOperation first) {
    OutboundOffers open = offers();
    if (isLarge(first.data().length()) && open.of(first) == null) {
      return;
    }
    int ahead = 1;
    for (InFlightOperation op = first.next; op != null; op = op.next, ahead++) {
      if (open.reaches(op)) {
        continue;
      }
      // Nothing may hold back what comes before an offer, since the peer sets memory aside for it.
      if (ahead > OfferFrame.MAX_AHEAD || open.count() >= peer.offerLimit(id) || mayBeHeld(op)) {
        return;
      }
      if (isLarge(op.data().length())) {
        open.add(op, ahead);
      }
    }
    unoffered = false;
  }

  private Advance beginLarge(InFlightOperation op, OutboundOffers.Offer offer) {
    GrantFrame grant = offer.grant;
    if (grant == null) {
      return block();
    }
    op.begin();
    if (offer.direct && grant.covers(op.data().length())) {
      phase = Phase.WRITING;
      op.tier(Tier.ZCOPY);
      return writeDirect(op, grant);
    }
    phase = Phase.PARTS;
    gathering = mayGather(op);
    return writePart(op);
  }

  private Advance writeDirect(InFlightOperation op, GrantFrame target) {
    PenstockException fault = op.error();
    if (fault == null && op.data().remaining() > 0) {
      int length =
          transfers.post(
              op, Transfer.Opcode.PUT, target.address(), target.key(), target.remainingInRange());
      target.advance(length);
      return length == 0 ? Advance.NO_SLOT : Advance.MORE;
    }
    // LANDED travels apart from the writes, so it may only follow their completion.
    if (op.hasSegments()) {
      return Advance.BLOCKED;
    }
    if (fault != null) {
      throw fault;
    }
    writer.control(Frame.LANDED, id);
    return done(op);
  }

  @Override
  protected void onSegmentsDone() {
    resume();
  }

  @Override
  protected void onWithdrawn(InFlightOperation op) {
    if (op.isBegun()) {
      PenstockException error = op.error();
      // An offer can be withdrawn at any point, but no frame takes back a message that has begun
      // without one.
      if (error != null && phase == Phase.PARTS && (offers == null || offers.of(op) == null)) {
        transfers.failEndpoint(error);
      }
      phase = Phase.NEW;
    }
    // What the receiver was told may have been about this operation, and then no answer will come.
    saidBlocked = false;
    if (offers != null && offers.withdrawFrom(op)) {
      unoffered = peer.offerLimit(id) > 1;
      resume();
    }
  }

  @Override
  protected void onFinished(InFlightOperation op) {
    if (op.error() == null) {
      counters.count(TrafficCounters.cell(Kind.SEND, op.tier()), op.data().length());
    }
  }

  /** Handles a frame that the lane's receiver sent. */
  public void onFrame(Frame frame) {
    if (frame.type() != Frame.GRANT) {
      int size = window.size();
      window.onFrame(frame, writer);
      // A wish that changed nothing is no answer. Saying BLOCKED again would bring the next, for
      // ever.
      if (frame.type() == Frame.RECLAIM && window.size() == size) {
        return;
      }
    } else if (offers != null) {
      offers.onGrant(GrantFrame.read(frame));
    }
    saidBlocked = false;
    resume();
  }
}
