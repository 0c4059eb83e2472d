package io.penstock.internal.send;

import io.penstock.Encoder;
import io.penstock.internal.codec.ByteArrayCodec;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.pending.Barriers;
import io.penstock.internal.pending.Sender;
import io.penstock.internal.wire.CallFrame;
import io.penstock.internal.wire.EncodedMetadata;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.SendWindow;

/**
 * Writes the messages of an endpoint's calls that can leave at once and in one frame, and keeps the
 * two credits that pay for them. Any other message waits in its call's {@link CallLane}.
 */
public final class CallSender {
  final Sender sender;
  final ItemCredit itemCredit;

  private final EndpointContext context;
  private final FrameWriter writer;

  private final Barriers barriers;
  private final SendWindow requestCredit;

  /** The longest message that a frame holds and the peer takes. */
  private final int maxWhole;

  public CallSender(Sender sender) {
    this.sender = sender;
    context = sender.context;
    writer = context.writer;

    barriers = sender.scheduler.barriers();
    itemCredit = new ItemCredit(context);
    requestCredit =
        new SendWindow(Frame.REQUEST_CREDIT, context.peer.callCredit(), context.peer.maxWindow());
    maxWhole = Math.min(writer.maxBody(), context.peer.maxMessageSize());
  }

  /**
   * Opens a call with its message and returns true, or sends nothing. It throws if the encoder
   * does.
   */
  public <T> boolean tryCall(int id, CallFrame.Head head, T value, Encoder<? super T> encoder) {
    int length = CodecRunner.size(value, encoder);
    EncodedMetadata pairs = head.metadata();
    int metadata = pairs.length();
    int prefix = CallFrame.headLength(head.encodedRoute()) + metadata;
    if (barriers.isFenced()
        || length > maxWhole
        || prefix > writer.maxBody() - length
        || !canPayRequest(length)) {
      return false;
    }

    int at = writer.reserve(prefix + length);
    if (at == FrameWriter.NO_ROOM) {
      return false;
    }
    context.encoders.encode(value, encoder, writer.buffer(), at + prefix, length);
    CallFrame.write(head, metadata, length, false, writer.buffer(), at);
    pairs.write(0, writer.buffer(), at + prefix - metadata, metadata);
    writer.appendMessage(Frame.CALL, id, prefix + length);
    payRequest(length);
    context.counters.countSent(length, ByteArrayCodec.is(encoder));
    return true;
  }

  /** Like {@link #tryCall}, for the answer to a request. */
  public <T> boolean tryReply(int id, T value, Encoder<? super T> encoder, int length) {
    return !barriers.isFenced() && tryWrite(Frame.REPLY, id, value, encoder, length);
  }

  /** The same for an item of a lane that is clear. */
  <T> boolean tryItem(int id, T value, Encoder<? super T> encoder, int length) {
    if (writer.hasRunFor(
        id, encoder, length, maxWhole, itemCredit.window, itemCredit.roomForItems())) {
      writer.run().add(value, encoder, length);
      return true;
    }
    return tryWrite(Frame.MESSAGE, id, value, encoder, length);
  }

  private <T> boolean tryWrite(int type, int id, T value, Encoder<? super T> encoder, int length) {
    if (length > maxWhole || !itemCredit.canPay(null, length, type == Frame.REPLY)) {
      return false;
    }

    int at = writer.reserve(length);
    if (at == FrameWriter.NO_ROOM) {
      return false;
    }
    context.encoders.encode(value, encoder, writer.buffer(), at, length);
    writer.appendMessage(type, id, length);
    itemCredit.pay(null, length);
    context.counters.countSent(length, ByteArrayCodec.is(encoder));
    return true;
  }

  /** Nothing waits for the request credit: without it, a request is offered. */
  boolean canPayRequest(int length) {
    return context.peer.isFreeRequest(length)
        || length + Frame.MESSAGE_CHARGE <= requestCredit.credit();
  }

  void payRequest(int length) {
    if (!context.peer.isFreeRequest(length)) {
      requestCredit.spend(length + Frame.MESSAGE_CHARGE);
    }
  }

  /** Returns the size of the credit for replies and items. Any thread may call this. */
  public int window() {
    return itemCredit.window.size();
  }

  /** Returns what is left of that. Any thread may call this. */
  public int credit() {
    return itemCredit.window.credit();
  }

  /** Handles a frame with which the receiver changes one of the two credits. */
  public void onFrame(Frame frame) {
    if (frame.lane() == Frame.ITEM_CREDIT) {
      itemCredit.onFrame(frame);
    } else {
      requestCredit.onFrame(frame, writer);
    }
  }
}
