package io.penstock.internal.endpoint;

import io.penstock.internal.call.CallTable;
import io.penstock.internal.context.Turn;
import io.penstock.internal.loop.Visits;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.RunFrame;
import io.penstock.spi.os.Words;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * Splits packets into frames, and hands each to the part of the endpoint that it is for.
 *
 * <p>When the endpoint's turn is over, or a frame comes that a visitor must leave alone, the rest
 * of what the link has just handed in is copied and postponed. The link is not polled again until
 * that has been read.
 */
final class FrameReader {

  /**
   * How many bytes of the calls and replies that arrivals bring about go into one packet. The peer
   * starts on the first while this side makes the next, so they do not take turns.
   */
  private static final int CALL_PACKET = 1024;

  private final Connection connection;
  private final FrameWriter writer;
  private final ReceiveLanes ids;
  private final CallTable calls;
  private final Turn turn;
  private final Visits visits;
  private final FrameDispatcher dispatcher;
  private final ArrayDeque<ByteBuffer> postponed = new ArrayDeque<>(0);
  private final Frame frame = new Frame();
  private final RunFrame run = new RunFrame(frame);

  FrameReader(Connection connection) {
    this.connection = connection;
    writer = connection.parts.context.writer;
    ids = connection.parts.receiveLanes;
    calls = connection.parts.calls;
    turn = connection.parts.context.turn;
    visits = connection.parts.context.loop.visits();
    dispatcher = new FrameDispatcher(connection);
  }

  void close() {
    postponed.clear();
  }

  void read(ByteBuffer packet, int offset, int length) {
    int end = offset + length;
    int at = postponed.isEmpty() ? readFrames(packet, offset, end) : offset;
    if (at < end) {
      postponed.add(ByteBuffer.allocate(end - at).put(0, packet, at, end - at));
    }
  }

  boolean hasPostponed() {
    return !postponed.isEmpty();
  }

  /** Reads what was postponed, for as long as the turn lasts. */
  void readPostponed() {
    for (ByteBuffer packet;
        !turn.isOver() && !connection.isEnding() && (packet = postponed.poll()) != null; ) {
      int at = readFrames(packet, packet.position(), packet.limit());
      if (at < packet.limit()) {
        postponed.addFirst(packet.position(at));
      }
    }
  }

  /**
   * Returns where the turn ended, or else the end. Once the endpoint is ending, the rest is left.
   */
  private int readFrames(ByteBuffer packet, int offset, int end) {
    int at = offset;
    while (at < end && !turn.isOver()) {
      int body = at + Frame.HEADER;
      long header = body <= end ? Words.getLong(packet, at) : -1;
      int size = Frame.length(header);
      if (size > end - body) {
        throw Frame.violation("a frame whose length reaches beyond its packet");
      }
      if (visits.isUnderWay() && !dispatcher.suitsVisitor(header)) {
        return at;
      }
      int type = Frame.type(header);

      at += Frame.span(size);
      turn.spend(1);
      int lane = Frame.lane(header);
      if (type == Frame.MESSAGE && Frame.isId(lane)) {
        ids.ofId(lane).onMessage(packet, body, size);
      } else if (type == Frame.MESSAGE) {
        calls.onItem(lane, packet, body, size);
      } else if (type == Frame.REPLY) {
        calls.onReply(lane, packet, body, size);
        writer.commitFrom(CALL_PACKET);
      } else if (type == Frame.CALL) {
        calls.onCall(frame.wrap(packet, header, body));
        writer.commitFrom(CALL_PACKET);
      } else if (type == Frame.RUN) {
        frame.wrap(packet, header, body);
        readRun(lane, run.read());
      } else {
        dispatcher.dispatch(frame.wrap(packet, header, body));
      }
      if (type != Frame.MESSAGE && type != Frame.RUN && connection.isEnding()) {
        return end;
      }
    }
    return at;
  }

  private void readRun(int lane, RunFrame messages) {
    if (Frame.isId(lane)) {
      ids.ofId(lane).onRun(messages);
    } else {
      calls.onRun(lane, messages);
    }
    turn.spend(messages.count() - 1);
  }
}
