package io.penstock.internal.endpoint;

import io.penstock.internal.message.Inbox;
import io.penstock.internal.message.Messaging;
import io.penstock.internal.sys.Words;
import io.penstock.internal.wire.Frame;
import java.nio.ByteBuffer;

/** Splits packets into frames, and hands each to the part of the endpoint that it is for. */
final class FrameReader {
  private final Connection connection;
  private final Frame frame = new Frame();

  FrameReader(Connection connection) {
    this.connection = connection;
  }

  void read(ByteBuffer packet, int offset, int length) {
    int end = offset + length;
    // Runs of messages on one lane are the common case, so its inbox is looked up once a run.
    long run = -1;
    Inbox inbox = null;
    for (int at = offset; at < end; ) {
      int body = at + Frame.HEADER;
      long header = body <= end ? Words.getLong(packet, at) : -1;
      int size = Frame.length(header);
      if (size > end - body) {
        throw Frame.violation(
            "a frame whose length reaches beyond its packet of " + length + " bytes");
      }
      at += Frame.span(size);
      if (header - size != run || inbox == null) {
        if (Frame.type(header) != Frame.MESSAGE) {
          inbox = null;
          dispatch(frame.wrap(packet, header, body));
          if (connection.isEnding()) {
            return;
          }
          continue;
        }
        run = header - size;
        int lane = Frame.lane(header);
        inbox =
            Messaging.isId(lane)
                ? connection.messaging.inbox(lane)
                : connection.streams.inbox(lane);
      }
      if (inbox != null) {
        inbox.onMessage(packet, body, size);
      }
    }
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
