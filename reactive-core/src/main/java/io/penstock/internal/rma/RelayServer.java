package io.penstock.internal.rma;

import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.RelayFrame;
import io.penstock.spi.os.Words;
import java.util.ArrayDeque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the puts, gets and atomics that a peer cannot run itself, and answers them in order. */
public final class RelayServer {
  private static final Logger LOG = LoggerFactory.getLogger(RelayServer.class);

  /** How many gets one round answers, so that lanes get their share of the room. */
  private static final int GETS_PER_ROUND = 64;

  private static final int BYTES_PER_ROUND = 128 << 10;

  private final FrameWriter writer;
  private final ExportedRegions exports;
  private final ArrayDeque<Get> gets = new ArrayDeque<>(0);
  private int unacknowledged;
  private boolean cutShort;

  private record Get(int handle, long offset, int length) {}

  public RelayServer(FrameWriter writer, ExportedRegions exports) {
    this.writer = writer;
    this.exports = exports;
  }

  /** Handles a frame of a type from {@link Frame#PUT} to {@link Frame#COMPARE_AND_SWAP}. */
  public void onFrame(Frame frame) {
    long offset = frame.word(RelayFrame.OFFSET);
    if (frame.type() == Frame.GET) {
      if (gets.size() == RelayClient.MAX_UNANSWERED) {
        throw Frame.violation("more than " + RelayClient.MAX_UNANSWERED + " gets at once");
      }
      gets.add(
          new Get(
              frame.lane(),
              offset,
              (int) frame.word(RelayFrame.LENGTH, writer.maxBody(), "a get's length")));
      return;
    }
    // Gets are answered later, from memory as it is then, so a write must not come between.
    if (!gets.isEmpty()) {
      throw Frame.violation("a write before its earlier gets were answered");
    }
    if (frame.type() == Frame.PUT) {
      int length = frame.bytesLength(RelayFrame.DATA);
      exports
          .access(frame.lane(), Operation.Type.PUT, offset, length)
          .write(offset, frame.buffer(), frame.bytesAt(RelayFrame.DATA), length);
      unacknowledged++;
      return;
    }
    Memory memory = exports.access(frame.lane(), Operation.Type.FETCH_ADD, offset, Long.BYTES);
    long found =
        frame.type() == Frame.FETCH_ADD
            ? memory.fetchAdd(offset, frame.word(RelayFrame.OPERAND))
            : memory.compareAndSwap(
                offset, frame.word(RelayFrame.EXPECTED), frame.word(RelayFrame.OPERAND));
    // Answers go in the order of their requests, so earlier puts are acknowledged first.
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
      Memory memory = exports.access(get.handle(), Operation.Type.GET, get.offset(), get.length());
      int at = writer.reserve(get.length());
      if (at == FrameWriter.NO_ROOM) {
        break;
      }
      answer(memory, get, at);
      bytes += gets.remove().length();
    }
    cutShort = !gets.isEmpty() && (served == GETS_PER_ROUND || bytes >= BYTES_PER_ROUND);
    return served;
  }

  /** Returns whether gets are left that wait for no room, so that no event would bring a round. */
  public boolean isCutShort() {
    return cutShort;
  }

  /** A file that has shrunk fails the one get. */
  private void answer(Memory memory, Get get, int at) {
    try {
      if (get.length() == Long.BYTES
          && !memory.mayFault()
          && (get.offset() + memory.misalignment()) % Long.BYTES == 0) {
        Words.putLong(writer.buffer(), at, memory.getAcquire(get.offset()));
      } else {
        memory.read(get.offset(), writer.buffer(), at, get.length());
      }
      writer.append(Frame.DATA, 0, get.length());
    } catch (PenstockException e) {
      LOG.debug("cannot answer a get", e);
      writer.append(Frame.DATA, RelayFrame.UNREADABLE, 0);
    }
  }
}
