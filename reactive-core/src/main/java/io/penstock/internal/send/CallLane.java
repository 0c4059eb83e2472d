package io.penstock.internal.send;

import io.penstock.Encoder;
import io.penstock.call.Call;
import io.penstock.internal.memory.SlabPool;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.pending.MessageLane;
import io.penstock.internal.wire.CallFrame;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.OfferFrame;
import org.jspecify.annotations.Nullable;

/**
 * The sending end of one call, for the messages that cannot leave at once and in one frame. Each is
 * paid for whole, or offered and granted, and then leaves in as many frames as it needs.
 *
 * <p>No frame takes back an offer or half a message. One is only ever withdrawn because its call
 * ends, and the frame that says so makes the peer drop it.
 */
public final class CallLane extends MessageLane {
  private final CallSender calls;
  private final FrameWriter writer;

  /** Whether its one message is the answer to a request. */
  private final boolean reply;

  /** Whether its opening is that of a channel, and so no message. */
  private boolean channel;

  /** For a caller, what its first operation opens the call with; null once that is done. */
  private CallFrame.@Nullable Head opening;

  private boolean paused;

  /** Writes what has to precede the first item. */
  private @Nullable Runnable preface;

  // The operation whose turn it is, and how far it has got.
  private @Nullable InFlightOperation current;
  private boolean announced;
  private boolean awaitsGrant;
  private EncodedMetadata metadata = EncodedMetadata.EMPTY;
  private int metadataLeft;

  /** Creates the lane of a handler's reply, or of either side's items. */
  public CallLane(CallSender calls, int id, boolean reply) {
    super(calls.sender.context, calls.sender.scheduler, id);
    this.calls = calls;

    this.reply = reply;
    writer = context.writer;
  }

  /** Creates the lane of a caller, whose first operation is the message that opens the call. */
  public CallLane(CallSender calls, int id, CallFrame.Head opening) {
    this(calls, id, false);
    this.opening = opening;
    channel = opening.type() == Call.Type.CHANNEL;
  }

  /** Sets what runs just before its first item is written. */
  public void prefaceWith(Runnable writing) {
    preface = writing;
  }

  private void writePreface() {
    Runnable writing = preface;
    if (writing != null) {
      preface = null;
      writing.run();
    }
  }

  @Override
  protected boolean isTransient() {
    return true;
  }

  @Override
  protected boolean isAwaited() {
    return announced;
  }

  @Override
  public long room(int length, long queuedBytes) {
    return queuedBytes > 0 || paused
        ? 0
        : calls.itemCredit.roomForItems() / ((long) length + Frame.MESSAGE_CHARGE);
  }

  @Override
  public <T> boolean trySend(T value, Encoder<? super T> encoder, int length) {
    writePreface();
    return isClear() && !paused && calls.tryItem(id, value, encoder, length);
  }

  @Override
  protected Advance advance(InFlightOperation op) {
    current = op;
    if (!announced) {
      return opening != null ? open(op, opening) : announce(op, (int) op.data().length());
    }
    if (awaitsGrant && metadataLeft == 0) {
      return Advance.BLOCKED;
    }
    Advance lent = metadataLeft == 0 ? tryShare(op) : null;
    if (lent != null) {
      return lent == Advance.DONE ? progress(op) : lent;
    }
    int at = writer.reserve((int) Math.min(bytesLeft(op), MIN_PART));
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    writer.append(Frame.PART, id, fill(op, at, writer.room(), true));
    return progress(op);
  }

  private Advance open(InFlightOperation op, CallFrame.Head head) {
    int length = (int) op.data().length();
    int headLength = CallFrame.headLength(head.encodedRoute());
    awaitsGrant = !calls.canPayRequest(length);
    metadata = head.metadata();
    metadataLeft = metadata.length();
    long whole = headLength + bytesLeft(op);
    int at = writer.reserve(whole <= writer.maxBody() ? (int) whole : headLength + MIN_PART);
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    if (awaitsGrant || whole > writer.maxBody()) {
      // An encoder that fails must do so before the peer has heard of the call.
      op.data().materialize(context.encoders);
    }
    // A message that may yet be lent is not begun here.
    boolean begins = !(context.link.shares() && length >= SlabPool.MIN_LENGTH);
    int count = fill(op, at + headLength, writer.room() - headLength, begins);
    CallFrame.write(head, head.metadata().length(), length, awaitsGrant, writer.buffer(), at);
    writer.append(Frame.CALL, id, headLength + count);
    announced = true;
    if (!awaitsGrant) {
      calls.payRequest(length);
      op.begin();
    }
    return begins ? progress(op) : afterAnnouncing(op);
  }

  /** Writes the first frame of a reply or item. */
  private Advance announce(InFlightOperation op, int length) {
    writePreface();
    ItemCredit credit = calls.itemCredit;
    if (paused) {
      credit.leave(this);
      return Advance.BLOCKED;
    }
    boolean offered = !credit.holds(length, reply);
    if (!offered && !credit.canPay(this, length, reply)) {
      credit.await(this);
      return Advance.BLOCKED;
    }
    boolean whole = !offered && length <= writer.maxBody();
    int at = writer.reserve(whole ? length : OfferFrame.SIZE);
    if (at == FrameWriter.NO_ROOM) {
      return Advance.NO_ROOM;
    }
    if (whole) {
      op.data().write(context.encoders, writer.buffer(), at, length);
      writer.append(reply ? Frame.REPLY : Frame.MESSAGE, id, length);
    } else {
      op.data().materialize(context.encoders);
      if (offered) {
        new OfferFrame(0, length, false, 0).write(writer, id);
      } else {
        writer.control(Frame.BEGIN, id, length);
      }
    }
    announced = true;
    awaitsGrant = offered;
    if (offered) {
      credit.leave(this);
    } else {
      credit.pay(this, length);
      op.begin();
    }
    return whole ? progress(op) : afterAnnouncing(op);
  }

  /** A message whose place is all that follows needs no further turn. */
  private Advance afterAnnouncing(InFlightOperation op) {
    if (awaitsGrant) {
      prepareToLend(op);
    } else if (metadataLeft == 0) {
      tryShare(op);
    }
    return progress(op);
  }

  /**
   * Arrays too: calls that go back and forth were measured to gain by it, while a feed on an id is
   * faster through the ring.
   */
  private @Nullable Advance tryShare(InFlightOperation op) {
    op.data().share(context.encoders);
    return tryLend(op);
  }

  /** Returns how much may be written without a further word from the peer. */
  private long bytesLeft(InFlightOperation op) {
    return metadataLeft + (awaitsGrant ? 0 : op.data().remaining());
  }

  /** Writes the rest of the metadata, and then of the message, into this room. Returns how much. */
  private int fill(InFlightOperation op, int at, int room, boolean withMessage) {
    int ofMetadata = Math.min(metadataLeft, room);
    if (ofMetadata > 0) {
      metadata.write(metadata.length() - metadataLeft, writer.buffer(), at, ofMetadata);
      metadataLeft -= ofMetadata;
    }
    if (awaitsGrant || metadataLeft > 0 || !withMessage) {
      return ofMetadata;
    }
    int ofMessage = (int) Math.min(op.data().remaining(), room - ofMetadata);
    op.data().write(context.encoders, writer.buffer(), at + ofMetadata, ofMessage);
    if (announced) {
      op.begin();
    }
    return ofMetadata + ofMessage;
  }

  private Advance progress(InFlightOperation op) {
    if (bytesLeft(op) > 0) {
      return Advance.MORE;
    }
    if (awaitsGrant) {
      return Advance.BLOCKED;
    }
    if (opening == null || !channel) {
      context.counters.countSent((int) op.data().length(), op.data().isArray());
    }
    current = null;
    announced = false;
    opening = null;
    metadata = EncodedMetadata.EMPTY;
    return Advance.DONE;
  }

  /** Handles {@link Frame#GRANT}. */
  public void onGrant() {
    if (announced && awaitsGrant) {
      awaitsGrant = false;
      resume();
    }
  }

  /** Handles {@link Frame#PAUSE}. */
  public void onPause(Frame frame) {
    paused = frame.value() != 0 && !reply;
    writer.endRun();
    resume();
  }

  /** Notes that it is first in the line for credit, or that credit has come. */
  void onCredit() {
    resume();
  }

  @Override
  protected void onWithdrawn(InFlightOperation op) {
    if (op == current) {
      calls.itemCredit.leave(this);
      current = null;
      announced = false;
    }
  }
}
