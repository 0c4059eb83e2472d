package io.penstock.internal.rma;

import io.penstock.PenstockException;
import io.penstock.internal.flow.Lane.Advance;
import io.penstock.internal.flow.Op;
import io.penstock.internal.flow.Work;
import io.penstock.internal.memory.Cursor;
import io.penstock.internal.memory.Window;
import io.penstock.internal.sys.Words;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Predicate;

/** Asks a region's owner to run one-sided operations, segment by segment, and takes its answers. */
final class RelayClient {
  /** How many requests may be unanswered. The owner holds a peer to it. */
  static final int WINDOW = 1024;

  private static final int MIN_SEGMENT = 1024;
  private static final int MAX_WORDS = 3 * Frame.WORD;

  private final FrameWriter writer;
  private final Window window;
  private final ArrayDeque<Work> unanswered = new ArrayDeque<>();

  RelayClient(FrameWriter writer, Window window) {
    this.writer = writer;
    this.window = window;
  }

  boolean accepts(Work work) {
    return unanswered.size() < WINDOW && reserve(work, work.data().length()) != FrameWriter.NO_ROOM;
  }

  private int reserve(Work work, long remaining) {
    return writer.reserve(
        work.op().type() == Op.Type.PUT
            ? Frame.WORD + (int) Math.min(remaining, MIN_SEGMENT)
            : MAX_WORDS);
  }

  /**
   * Asks for the segment that starts this far into the work, and returns its length; 0 if refused.
   */
  int post(Work work, int handle, long done) {
    long remaining = work.data().length() - done;
    int at = isFull() ? FrameWriter.NO_ROOM : reserve(work, remaining);
    if (at == FrameWriter.NO_ROOM) {
      return 0;
    }
    Op op = work.op();
    ByteBuffer packet = writer.buffer();
    Words.putLong(packet, at, op.offset() + done);
    int length = Long.BYTES;
    if (op.type() == Op.Type.PUT) {
      length = (int) Math.min(remaining, writer.room() - Frame.WORD);
      work.write(window, packet, at + Frame.WORD, length);
      writer.append(Frame.PUT, handle, Frame.WORD + length);
    } else if (op.type() == Op.Type.GET) {
      length = getSegment(remaining);
      Words.putLong(packet, at + Frame.WORD, length);
      writer.append(Frame.GET, handle, 2 * Frame.WORD);
    } else {
      Words.putLong(packet, at + Frame.WORD, op.operand());
      Words.putLong(packet, at + 2 * Frame.WORD, op.expected());
      writer.append(
          op.type() == Op.Type.FETCH_ADD ? Frame.FETCH_ADD : Frame.COMPARE_AND_SWAP,
          handle,
          MAX_WORDS);
    }
    unanswered.add(work);
    work.segmentPosted();
    return length;
  }

  private int getSegment(long remaining) {
    return (int) Math.min(remaining, writer.maxBody());
  }

  private boolean isFull() {
    return unanswered.size() == WINDOW;
  }

  /** Returns why the last {@link #post} was refused. */
  Advance refusal() {
    return isFull() ? Advance.NO_SLOT : Advance.NO_ROOM;
  }

  /** Handles {@link Frame#ACK}, {@link Frame#DATA} and {@link Frame#RESULT}. */
  void onFrame(Frame frame) {
    if (frame.type() == Frame.ACK) {
      for (long left = frame.word(0, unanswered.size(), "an acknowledgement"); left > 0; left--) {
        oldest(type -> type == Op.Type.PUT);
        unanswered.remove().segmentDone();
      }
      return;
    }
    if (frame.type() == Frame.RESULT) {
      oldest(Op.Type::isAtomic).result(frame.word(0));
    } else {
      Cursor into = oldest(type -> type == Op.Type.GET).data();
      if (frame.bytesLength(0) != getSegment(into.remaining())) {
        throw Frame.violation("an answer to a get that has the wrong length");
      }
      into.copy(false, frame.buffer(), frame.bytesAt(0), frame.bytesLength(0));
    }
    unanswered.remove().segmentDone();
  }

  private Work oldest(Predicate<Op.Type> expected) {
    Work work = unanswered.peek();
    if (work == null || !expected.test(work.op().type())) {
      throw Frame.violation("an answer that fits no relayed request");
    }
    return work;
  }

  void failAll(PenstockException cause) {
    for (Work work; (work = unanswered.poll()) != null; ) {
      work.fail(cause);
      work.segmentDone();
    }
  }
}
