package io.penstock.internal.endpoint;

import io.penstock.internal.message.Inbox;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.sys.Words;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Splits packets into frames, and hands each to the part of the endpoint that it is for. Small
 * messages are read from a copy: one bulk read fetches many cache lines from the sender's core at
 * once.
 */
final class FrameReader {
  private final Connection connection;
  private final Frame frame = new Frame();
  private final byte[] copy = new byte[Frame.SMALL_RUN];

  FrameReader(Connection connection) {
    this.connection = connection;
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
      Inbox inbox = Frame.type(header) == Frame.MESSAGE ? inbox(Frame.lane(header)) : null;
      if (inbox != null && size <= Frame.MAX_SMALL) {
        if (body + size > copyEnd) {
          copyStart = at;
          copyEnd = Math.min(end, at + copy.length);
          packet.get(at, copy, 0, copyEnd - at);
        }
        // The peer can rewrite shared memory at any time, and the copy must agree with the checks.
        Words.putLong(copy, at - copyStart, header);
        at = copyStart + readRun(inbox, header, at - copyStart, copyEnd - copyStart);
        continue;
      }
      at += Frame.span(size);
      if (inbox != null) {
        inbox.onMessage(packet, body, size);
      } else if (Frame.type(header) != Frame.MESSAGE) {
        dispatch(frame.wrap(packet, header, body));
        if (connection.isEnding()) {
          return;
        }
      }
    }
  }

  private @Nullable Inbox inbox(int lane) {
    return Messaging.isId(lane) ? connection.messaging.inbox(lane) : connection.streams.inbox(lane);
  }

  /**
   * Reads one message from the copy and all of its lane that follow whole, and returns where it
   * stopped.
   */
  private int readRun(Inbox inbox, long first, int start, int end) {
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
    inbox.onRun(bytes, start, at, messages, sum, longest);
    return at;
  }

  private void dispatch(Frame other) {
    switch (other.type()) {
      case Frame.BEGIN,
          Frame.PART,
          Frame.OFFER,
          Frame.GRANT,
          Frame.LANDED,
          Frame.WITHDRAW,
          Frame.CREDIT,
          Frame.GROW,
          Frame.BLOCKED ->
          connection.messaging.onFrame(other, connection.streams);
      case Frame.OPEN, Frame.DEMAND, Frame.END, Frame.STOP, Frame.ERROR ->
          connection.streams.onFrame(other);
      case Frame.ATTACH, Frame.DETACH, Frame.WROTE -> connection.exports.onFrame(other);
      case Frame.ATTACHED, Frame.REFUSED, Frame.REVOKE -> connection.attachments.onFrame(other);
      case Frame.PUT, Frame.GET, Frame.FETCH_ADD, Frame.COMPARE_AND_SWAP ->
          connection.relay.onFrame(other);
      case Frame.ACK, Frame.DATA, Frame.RESULT -> connection.oneSided.onFrame(other);
      case Frame.PING -> connection.writer.control(Frame.PONG, 0);
      case Frame.PONG -> connection.flow.barriers().confirmed();
      case Frame.HEARTBEAT -> connection.liveness.onHeartbeat();
      case Frame.GOODBYE, Frame.FAREWELL, Frame.ABORT -> connection.closing.onFrame(other);
      default -> {
        if (other.type() < Frame.FIRST_OPTIONAL) {
          throw Frame.violation("a frame of the unknown type " + other.type());
        }
      }
    }
  }
}
