package io.penstock.internal.rma;

import io.penstock.internal.flow.Op;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.ArrayDeque;

/** Runs the puts, gets and atomics that a peer cannot run itself, and answers them in order. */
public final class RelayServer {
  /** How many gets one round answers, so that lanes get their share of the room. */
  private static final int GETS_PER_ROUND = 64;

  private static final int BYTES_PER_ROUND = 128 << 10;

  private final FrameWriter writer;
  private final Exports exports;
  private final ArrayDeque<Get> gets = new ArrayDeque<>();
  private int unacknowledged;

  private record Get(int handle, long offset, int length) {}

  public RelayServer(FrameWriter writer, Exports exports) {
    this.writer = writer;
    this.exports = exports;
  }

  /** Handles a frame of a type from {@link Frame#PUT} to {@link Frame#COMPARE_AND_SWAP}. */
  public void onFrame(Frame frame) {
    long offset = frame.word(0);
    if (frame.type() == Frame.GET) {
      if (gets.size() == RelayClient.WINDOW) {
        throw Frame.violation("more than " + RelayClient.WINDOW + " gets at once");
      }
      gets.add(
          new Get(frame.lane(), offset, (int) frame.word(1, writer.maxBody(), "a get's length")));
      return;
    }
    if (!gets.isEmpty()) {
      throw Frame.violation("a write before its earlier gets were answered");
    }
    if (frame.type() == Frame.PUT) {
      int length = frame.bytesLength(1);
      exports
          .access(frame.lane(), Op.Type.PUT, offset, length)
          .write(offset, frame.buffer(), frame.bytesAt(1), length);
      unacknowledged++;
      return;
    }
    Memory memory = exports.access(frame.lane(), Op.Type.FETCH_ADD, offset, Long.BYTES);
    long found =
        frame.type() == Frame.FETCH_ADD
            ? memory.fetchAdd(offset, frame.word(1))
            : memory.compareAndSwap(offset, frame.word(2), frame.word(1));
    acknowledge();
    writer.control(Frame.RESULT, 0, found);
  }

  private void acknowledge() {
    if (unacknowledged > 0) {
      writer.control(Frame.ACK, 0, unacknowledged);
      unacknowledged = 0;
    }
  }

  /** Sends the answers that there is room for, and returns how many gets that were. */
  public int serve() {
    acknowledge();
    int served = 0;
    int bytes = 0;
    for (Get get;
        served < GETS_PER_ROUND && bytes < BYTES_PER_ROUND && (get = gets.peek()) != null;
        served++) {
      Memory memory = exports.access(get.handle(), Op.Type.GET, get.offset(), get.length());
      int at = writer.reserve(get.length());
      if (at == FrameWriter.NO_ROOM) {
        break;
      }
      memory.read(get.offset(), writer.buffer(), at, get.length());
      writer.append(Frame.DATA, 0, get.length());
      bytes += gets.remove().length();
    }
    return served;
  }
}
