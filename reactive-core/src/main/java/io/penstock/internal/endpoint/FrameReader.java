package io.penstock.internal.endpoint;

import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.function.BooleanSupplier;

/**
 * Splits packets into frames, and hands each to the part of the endpoint that it is for. Small
 * messages are read from a copy: one bulk read fetches many cache lines from the sender's core at
 * once.
 */
final class FrameReader {
  private static final byte[] NONE = new byte[0];

  private final FrameDispatcher dispatcher;
  private final BooleanSupplier ending;
  private final Frame frame = new Frame();
  private byte[] copy = NONE;

  /** Creates a reader that leaves the rest of a packet once the endpoint is {@code ending}. */
  FrameReader(FrameDispatcher dispatcher, BooleanSupplier ending) {
    this.dispatcher = dispatcher;
    this.ending = ending;
  }

  /** Frees what an idle endpoint need not keep. */
  void trim() {
    copy = NONE;
  }

  void read(ByteBuffer packet, int offset, int length) {
    int end = offset + length;
    int copyStart = 0;
    int copyEnd = 0;
    for (int at = offset; at < end; ) {
      int body = at + Frame.HEADER;
      long header = body <= end ? Words.getLong(packet, at) : -1;
      int size = Frame.length(header);
      if (size > end - body) {
        throw Frame.violation(
            "a frame whose length reaches beyond its packet of " + length + " bytes");
      }
      ReceiveLane receiveLane =
          Frame.type(header) == Frame.MESSAGE ? dispatcher.receiveLane(Frame.lane(header)) : null;
      // A packet's last frame is read in place, since copying one message gains nothing.
      if (receiveLane != null && size <= Frame.MAX_SMALL && at + Frame.span(size) < end) {
        if (body + size > copyEnd) {
          if (copy == NONE) {
            copy = new byte[Frame.MAX_BATCH];
          }
          copyStart = at;
          copyEnd = Math.min(end, at + copy.length);
          packet.get(at, copy, 0, copyEnd - at);
        }
        // The peer can rewrite shared memory at any time, and the copy must agree with the checks.
        Words.putLong(copy, at - copyStart, header);
        at = copyStart + readBatch(receiveLane, header, at - copyStart, copyEnd - copyStart);
        continue;
      }
      at += Frame.span(size);
      if (receiveLane != null) {
        receiveLane.onMessage(packet, body, size, false);
      } else if (Frame.type(header) != Frame.MESSAGE) {
        dispatcher.dispatch(frame.wrap(packet, header, body));
        if (ending.getAsBoolean()) {
          return;
        }
      }
    }
  }

  /**
   * Reads one message from the copy and all of its lane that follow whole, and returns where it
   * stopped.
   */
  private int readBatch(ReceiveLane receiveLane, long first, int start, int end) {
    byte[] bytes = copy;
    int size = Frame.length(first);
    long ofLane = first - size;
    long last = first;
    int longest = size;
    int messages = 0;
    int sum = 0;
    int at = start;
    do {
      messages++;
      sum += size;
      at += Frame.span(size);
      long header = at + Frame.HEADER <= end ? Words.getLong(bytes, at) : 0;
      // While lengths repeat, the next position does not have to wait for this load.
      if (header != last) {
        last = header;
        size = Frame.length(header);
        if (header - size != ofLane || size > Frame.MAX_SMALL) {
          break;
        }
        longest = Math.max(longest, size <= end - at - Frame.HEADER ? size : 0);
      }
    } while (size <= end - at - Frame.HEADER);
    receiveLane.onBatch(bytes, start, at, messages, sum, longest);
    return at;
  }
}
