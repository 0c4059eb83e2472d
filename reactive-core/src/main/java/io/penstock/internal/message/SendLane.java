package io.penstock.internal.message;

import static java.util.Objects.requireNonNull;

import io.penstock.Encoder;
import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.flow.Counters;
import io.penstock.internal.flow.MessageLane;
import io.penstock.internal.flow.Work;
import io.penstock.internal.memory.ArrayCodec;
import io.penstock.internal.memory.Gather;
import io.penstock.internal.memory.Window;
import io.penstock.internal.sys.Sizes;
import io.penstock.internal.sys.Words;
import io.penstock.internal.transfer.Poster;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.Run;
import io.penstock.spi.Transfer;
import org.jspecify.annotations.Nullable;

/** The sending end of one id or stream. */
public final class SendLane extends MessageLane implements Run.Tenant {
  private static final int SHORT = Counters.cell(Kind.SEND, Tier.SHORT);
  private static final int BCOPY = Counters.cell(Kind.SEND, Tier.BCOPY);

  /** A part shorter than this is not worth the end of a packet. */
  private static final int MIN_PART = 1024;

  private static final int OFFER_LENGTH = 3 * Frame.WORD;

  /** How far the first work has got. */
  private enum Phase {
    NEW,
    OFFERED,
    PARTS,
    WRITING
  }

  private final Messaging messaging;
  private final FrameWriter writer;
  private final Poster poster;
  private final Window encoderWindow;
  private final Counters counters;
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
  private @Nullable Grant grant;

  SendLane(Messaging messaging, int id, int window) {
    super(messaging.flow());
    this.messaging = messaging;
    this.id = id;
    this.window = window;
    credit = window;
    writer = messaging.writer();
    poster = messaging.poster();
    encoderWindow = flow.encoderWindow();
    counters = flow.counters();
    maxShort = poster.limits().maxShort();
    maxWhole = Math.min(writer.maxBody(), messaging.peer().maxMessageSize());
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
    int limit = messaging.peer().maxMessageSize();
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
  public void settle(int messages, int bytes, int shortMessages, int shortBytes) {
    credit -= bytes + messages * Frame.MESSAGE_CHARGE;
    counters.count(SHORT, shortMessages, shortBytes);
    counters.count(BCOPY, messages - shortMessages, bytes - shortBytes);
  }

  @Override
  protected int room(int length) {
    flow.run().settle();
    return (int) (credit / ((long) length + Frame.MESSAGE_CHARGE));
  }

  @Override
  protected <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {
    Run run = flow.run();
    run.settle();
    if (length > maxWhole || length + Frame.MESSAGE_CHARGE > credit || !isClear()) {
      return false;
    }
    if (length <= Frame.MAX_SMALL) {
      if (!writer.reserveRun(length)) {
        return false;
      }
      run.grant(this, id, maxWhole, maxShort, credit);
      return run.tryAdd(this, value, encoder, length);
    }
    int at = writer.reserve(length);
    if (at == FrameWriter.NO_ROOM) {
      return false;
    }
    encoderWindow.encode(value, encoder, writer.buffer(), at, length);
    writer.append(Frame.MESSAGE, id, length);
    counters.count(ArrayCodec.is(encoder) && length <= maxShort ? SHORT : BCOPY, length);
    credit -= length + Frame.MESSAGE_CHARGE;
    return true;
  }

  @Override
  protected boolean accepts(Work work) {
    int length = (int) work.data().length();
    if (isLarge(length)) {
      return writer.reserve(OFFER_LENGTH) != FrameWriter.NO_ROOM;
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
  protected Advance advance(Work work) {
    return switch (phase) {
      case NEW -> begin(work, (int) work.data().length());
      case OFFERED -> beginLarge(work);
      case PARTS -> writePart(work);
      case WRITING -> writeDirect(work, requireNonNull(grant));
    };
  }

  private Advance begin(Work work, int length) {
    if (isLarge(length)) {
      return offer(work, length);
    }
    if (!hasCredit(length)) {
      return Advance.BLOCKED;
    }
    boolean whole = length <= maxWhole;
    int at = writer.reserve(whole ? length : Frame.WORD);
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    gathering = mayGather(work);
    if (whole) {
      work.tier(work.isArray() && length <= maxShort ? Tier.SHORT : Tier.BCOPY);
      write(Frame.MESSAGE, work, at, length, length);
    } else {
      work.materialize(encoderWindow);
      Words.putLong(writer.buffer(), at, length);
      writer.append(Frame.BEGIN, id, Frame.WORD);
      phase = Phase.PARTS;
    }
    work.begin();
    credit -= length + Frame.MESSAGE_CHARGE;
    return whole ? Advance.DONE : Advance.MORE;
  }

  private boolean mayGather(Work work) {
    Gather gather = work.data().gather();
    return gather != null && poster.gathers(gather.length()) && poster.tryRegister(gather);
  }

  private void write(int type, Work work, int at, int leastGathered, int length) {
    if (gathering && poster.gather(writer, type, id, work, leastGathered, length)) {
      work.tier(Tier.ZCOPY);
    } else {
      work.write(encoderWindow, writer.buffer(), at, length);
      writer.append(type, id, length);
    }
  }

  private Advance writePart(Work work) {
    long remaining = work.data().remaining();
    int at = writer.reserve((int) Math.min(remaining, MIN_PART));
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    write(
        Frame.PART,
        work,
        at,
        poster.limits().minGatheredPacket(),
        (int) Math.min(remaining, writer.room()));
    return work.data().remaining() > 0 ? Advance.MORE : done();
  }

  private Advance done() {
    phase = Phase.NEW;
    grant = null;
    return Advance.DONE;
  }

  private Advance offer(Work work, int length) {
    if (writer.reserve(OFFER_LENGTH) == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    Gather gather = work.data().gather();
    offeredDirect = gather != null && poster.isDirect() && poster.tryRegister(gather);
    writer.control(Frame.OFFER, id, new long[] {++offers, length, offeredDirect ? 1 : 0});
    phase = Phase.OFFERED;
    return Advance.BLOCKED;
  }

  private Advance beginLarge(Work work) {
    if (grant == null) {
      return Advance.BLOCKED;
    }
    work.begin();
    if (offeredDirect && grant.covers(work.data().length())) {
      phase = Phase.WRITING;
      work.tier(Tier.ZCOPY);
      return writeDirect(work, grant);
    }
    phase = Phase.PARTS;
    gathering = mayGather(work);
    return writePart(work);
  }

  private Advance writeDirect(Work work, Grant target) {
    if (work.data().remaining() > 0) {
      int length =
          poster.post(work, Transfer.Opcode.PUT, target.address(), target.key(), target.run());
      target.advance(length);
      return length == 0 ? Advance.NO_SLOT : Advance.MORE;
    }
    if (work.hasSegments()) {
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
  protected void onFinished(Work work) {
    if (work.error() == null) {
      counters.count(Counters.cell(Kind.SEND, work.tier()), work.data().length());
    }
  }

  void onCredit(Frame frame) {
    credit += (int) frame.word(0, window - credit, "a credit");
    askedForCredit = false;
    resume();
  }

  void onGrow(Frame frame) {
    window +=
        (int) frame.word(0, Math.max(0, messaging.peer().window() - window), "a window's growth");
    onCredit(frame);
  }

  void onGrant(Frame frame) {
    // A grant for an offer that was withdrawn meanwhile is void.
    if (phase == Phase.OFFERED && frame.word(0) == offers) {
      grant = Grant.read(frame);
      resume();
    }
  }
}
