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

/** The sending end of one id or stream, and the one owner of its credit. */
public final class CreditedLane extends MessageLane {
  private static final int SHORT = TrafficCounters.cell(Kind.SEND, Tier.SHORT);
  private static final int BCOPY = TrafficCounters.cell(Kind.SEND, Tier.BCOPY);

  /** A part shorter than this is not worth the end of a packet. */
  private static final int MIN_PART = 1024;

  /** How far the first work has got. */
  private enum Phase {
    NEW,
    OFFERED,
    PARTS,
    WRITING
  }

  private final ConnectionLimits peer;
  private final MessageBatch batch;
  private final FrameWriter writer;
  private final TransferQueue transfers;
  private final CodecRunner codecs;
  private final TrafficCounters counters;
  private final int id;
  private final int maxShort;
  private final int maxWhole;
  private int window;
  private int credit;
  private boolean askedForCredit;
  private Phase phase = Phase.NEW;
  private boolean gathering;
  private boolean offeredDirect;
  private long offers;
  private @Nullable GrantFrame grant;

  CreditedLane(
      SendScheduler scheduler,
      FrameWriter writer,
      MessageBatch batch,
      TransferQueue transfers,
      CodecRunner codecs,
      TrafficCounters counters,
      ConnectionLimits peer,
      int id,
      int window) {
    super(scheduler);
    this.writer = writer;
    this.batch = batch;
    this.transfers = transfers;
    this.codecs = codecs;
    this.counters = counters;
    this.peer = peer;
    this.id = id;
    this.window = window;
    credit = window;
    maxShort = transfers.limits().maxShort();
    maxWhole = Math.min(writer.maxBody(), peer.maxMessageSize());
  }

  @Override
  protected boolean isTransient() {
    return id >= Frame.FIRST_STREAM;
  }

  @Override
  protected boolean isAwaited() {
    return phase == Phase.OFFERED;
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

  @Override
  protected int room(int length) {

    return (int) (credit / ((long) length + Frame.MESSAGE_CHARGE));
  }

  @Override
  protected <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {

    if (length > maxWhole || length + Frame.MESSAGE_CHARGE > credit || !isClear()) {
      return false;
    }
    if (length <= Frame.MAX_SMALL) {
      if (!batch.hasRoom(length) && !writer.openBatch(length)) {
        return false;
      }
      batch.add(id, value, encoder, length);
    } else {
      int at = writer.reserve(length);
      if (at == FrameWriter.NO_ROOM) {
        return false;
      }
      codecs.encode(value, encoder, writer.buffer(), at, length);
      writer.append(Frame.MESSAGE, id, length);
    }
    counters.count(ByteArrayCodec.is(encoder) && length <= maxShort ? SHORT : BCOPY, length);
    credit -= length + Frame.MESSAGE_CHARGE;
    return true;
  }

  @Override
  protected boolean accepts(InFlightOperation op) {
    int length = (int) op.data().length();
    if (isLarge(length)) {
      return writer.reserve(OfferFrame.SIZE) != FrameWriter.NO_ROOM;
    }
    return hasCredit(length)
        && writer.reserve(length <= maxWhole ? length : Frame.WORD) != FrameWriter.NO_ROOM;
  }

  private boolean isLarge(int length) {
    return length + Frame.MESSAGE_CHARGE > window;
  }

  private boolean hasCredit(int length) {
    if (length + Frame.MESSAGE_CHARGE <= credit) {
      return true;
    }
    if (!askedForCredit) {
      askedForCredit = true;
      writer.control(Frame.BLOCKED, id);
    }
    return false;
  }

  @Override
  protected Advance advance(InFlightOperation op) {
    return switch (phase) {
      case NEW -> begin(op, (int) op.data().length());
      case OFFERED -> beginLarge(op);
      case PARTS -> writePart(op);
      case WRITING -> writeDirect(op, requireNonNull(grant));
    };
  }

  private Advance begin(InFlightOperation op, int length) {
    if (isLarge(length)) {
      return offer(op, length);
    }
    if (!hasCredit(length)) {
      return Advance.BLOCKED;
    }
    boolean whole = length <= maxWhole;
    int at = writer.reserve(whole ? length : Frame.WORD);
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    gathering = mayGather(op);
    if (whole) {
      op.tier(op.isArray() && length <= maxShort ? Tier.SHORT : Tier.BCOPY);
      write(Frame.MESSAGE, op, at, length, length);
    } else {
      op.materialize(codecs);
      Words.putLong(writer.buffer(), at, length);
      writer.append(Frame.BEGIN, id, Frame.WORD);
      phase = Phase.PARTS;
    }
    op.begin();
    credit -= length + Frame.MESSAGE_CHARGE;
    return whole ? Advance.DONE : Advance.MORE;
  }

  private boolean mayGather(InFlightOperation op) {
    SliceList gather = op.data().gather();
    return gather != null && transfers.gathers(gather.length()) && transfers.tryRegister(gather);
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
    return op.data().remaining() > 0 ? Advance.MORE : done();
  }

  private Advance done() {
    phase = Phase.NEW;
    grant = null;
    return Advance.DONE;
  }

  private Advance offer(InFlightOperation op, int length) {
    if (writer.reserve(OfferFrame.SIZE) == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    SliceList gather = op.data().gather();
    offeredDirect = gather != null && transfers.isDirect() && transfers.tryRegister(gather);
    new OfferFrame(++offers, length, offeredDirect).write(writer, id);
    phase = Phase.OFFERED;
    return Advance.BLOCKED;
  }

  private Advance beginLarge(InFlightOperation op) {
    if (grant == null) {
      return Advance.BLOCKED;
    }
    op.begin();
    if (offeredDirect && grant.covers(op.data().length())) {
      phase = Phase.WRITING;
      op.tier(Tier.ZCOPY);
      return writeDirect(op, grant);
    }
    phase = Phase.PARTS;
    gathering = mayGather(op);
    return writePart(op);
  }

  private Advance writeDirect(InFlightOperation op, GrantFrame target) {
    if (op.data().remaining() > 0) {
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
    writer.control(Frame.LANDED, id);
    return done();
  }

  @Override
  protected void onSegmentsDone() {
    resume();
  }

  @Override
  protected void onWithdrawn() {
    if (phase == Phase.OFFERED) {
      writer.control(Frame.WITHDRAW, id);
    }
    done();
  }

  @Override
  protected void onFinished(InFlightOperation op) {
    if (op.error() == null) {
      counters.count(TrafficCounters.cell(Kind.SEND, op.tier()), op.data().length());
    }
  }

  /** Handles a frame that the lane's receiver sent. */
  public void onFrame(Frame frame) {
    switch (frame.type()) {
      case Frame.CREDIT -> onCredit(frame);
      case Frame.GROW -> onGrow(frame);
      default -> onGrant(frame);
    }
  }

  private void onCredit(Frame frame) {
    credit += (int) frame.amount(window - credit, "a credit");
    askedForCredit = false;
    resume();
  }

  private void onGrow(Frame frame) {
    window += (int) frame.amount(Math.max(0, peer.window() - window), "a window's growth");
    onCredit(frame);
  }

  private void onGrant(Frame frame) {
    // A grant for an offer that was withdrawn meanwhile is void.
    GrantFrame answer = GrantFrame.read(frame);
    if (phase == Phase.OFFERED && answer.serial() == offers) {
      grant = answer;
      resume();
    }
  }
}
