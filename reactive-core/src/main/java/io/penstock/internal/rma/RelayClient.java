package io.penstock.internal.rma;

import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.memory.DataCursor;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.pending.SendLane.Advance;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.RelayFrame;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Predicate;

/** Asks a region's owner to run one-sided operations, segment by segment, and takes its answers. */
final class RelayClient {
  /** How many requests may be unanswered. The owner holds a peer to it. */
  static final int MAX_UNANSWERED = 1024;

  private static final int MIN_SEGMENT = 1024;
  private static final int MAX_WORDS = 3 * Frame.WORD;

  private final FrameWriter writer;
  private final CodecRunner codecs;
  private final ArrayDeque<InFlightOperation> unanswered = new ArrayDeque<>(0);

  RelayClient(FrameWriter writer, CodecRunner codecs) {
    this.writer = writer;
    this.codecs = codecs;
  }

  boolean accepts(InFlightOperation op) {
    return unanswered.size() < MAX_UNANSWERED
        && reserve(op, op.data().length()) != FrameWriter.NO_ROOM;
  }

  private int reserve(InFlightOperation op, long remaining) {
    return writer.reserve(
        op.description().type() == Operation.Type.PUT
            ? Frame.WORD + (int) Math.min(remaining, MIN_SEGMENT)
            : MAX_WORDS);
  }

  /**
   * Asks for the segment that starts this far into the operation, and returns its length; 0 if
   * refused.
   */
  int post(InFlightOperation op, int handle, long done) {
    long remaining = op.data().length() - done;
    int at = isFull() ? FrameWriter.NO_ROOM : reserve(op, remaining);
    if (at == FrameWriter.NO_ROOM) {
      return 0;
    }
    DefaultOperation description = op.description();
    ByteBuffer packet = writer.buffer();
    Words.putLong(packet, at, description.offset() + done);
    int length = Long.BYTES;
    if (description.type() == Operation.Type.PUT) {
      length = (int) Math.min(remaining, writer.room() - Frame.WORD);
      op.data().write(codecs, packet, at + RelayFrame.DATA * Frame.WORD, length);
      writer.append(Frame.PUT, handle, Frame.WORD + length);
    } else if (description.type() == Operation.Type.GET) {
      length = getSegment(remaining);
      Words.putLong(packet, at + RelayFrame.LENGTH * Frame.WORD, length);
      writer.append(Frame.GET, handle, 2 * Frame.WORD);
    } else {
      Words.putLong(packet, at + RelayFrame.OPERAND * Frame.WORD, description.operand());
      Words.putLong(packet, at + RelayFrame.EXPECTED * Frame.WORD, description.expected());
      writer.append(
          description.type() == Operation.Type.FETCH_ADD ? Frame.FETCH_ADD : Frame.COMPARE_AND_SWAP,
          handle,
          MAX_WORDS);
    }
    unanswered.add(op);
    op.segmentPosted();
    return length;
  }

  private int getSegment(long remaining) {
    return (int) Math.min(remaining, writer.maxBody());
  }

  private boolean isFull() {
    return unanswered.size() == MAX_UNANSWERED;
  }

  /** Returns why the last {@link #post} was refused. */
  Advance refusal() {
    return isFull() ? Advance.NO_SLOT : Advance.NO_ROOM;
  }

  /** Handles {@link Frame#ACK}, {@link Frame#DATA} and {@link Frame#RESULT}. */
  void onFrame(Frame frame) {
    if (frame.type() == Frame.ACK) {
      for (long left = frame.amount(unanswered.size(), "an acknowledgement"); left > 0; left--) {
        oldest(type -> type == Operation.Type.PUT);
        unanswered.remove().segmentDone();
      }
      return;
    }
    if (frame.type() == Frame.RESULT) {
      oldest(Operation.Type::isAtomic).result(frame.value());
    } else {
      InFlightOperation get = oldest(type -> type == Operation.Type.GET);
      if (frame.lane() == RelayFrame.UNREADABLE) {
        get.fail(Memory.fault("as its owner reports"));
      }
      if (get.error() == null) {
        take(frame, get.data());
      }
    }
    unanswered.remove().segmentDone();
  }

  private void take(Frame data, DataCursor into) {
    if (data.bytesLength(0) != getSegment(into.remaining())) {
      throw Frame.violation("an answer to a get that has the wrong length");
    }
    into.copy(false, data.buffer(), data.bytesAt(0), data.bytesLength(0));
  }

  private InFlightOperation oldest(Predicate<Operation.Type> expected) {
    InFlightOperation op = unanswered.peek();
    if (op == null || !expected.test(op.description().type())) {
      throw Frame.violation("an answer that fits no relayed request");
    }
    return op;
  }

  void failAll(PenstockException cause) {
    for (InFlightOperation op; (op = unanswered.poll()) != null; ) {
      op.fail(cause);
      op.segmentDone();
    }
  }
}
