package io.penstock.internal.endpoint;

import io.penstock.internal.call.CallTable;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;

/** Knows which part of an endpoint each frame is for, apart from calls and whole messages. */
final class FrameDispatcher {

  private final Connection connection;
  private final EndpointParts parts;
  private final CallTable calls;
  private final FrameWriter writer;

  FrameDispatcher(Connection connection) {
    this.connection = connection;
    parts = connection.parts;
    calls = parts.calls;
    writer = parts.context.writer;
  }

  /**
   * Returns whether a caller's thread may handle a frame: one that runs no user code, or only that
   * of its own call. Any that is not named here is left to the loop's own thread.
   */
  boolean suitsVisitor(long header) {
    int lane = Frame.lane(header);
    return switch (Frame.type(header)) {
      case Frame.REPLY,
          Frame.BEGIN,
          Frame.PART,
          Frame.SHARED,
          Frame.OFFER,
          Frame.END,
          Frame.ERROR ->
          !Frame.isId(lane) && calls.suitsVisitor(lane);
      case Frame.CREDIT,
          Frame.GROW,
          Frame.RECLAIM,
          Frame.GRANT,
          Frame.ACK,
          Frame.DATA,
          Frame.RESULT,
          Frame.PING,
          Frame.PONG,
          Frame.HEARTBEAT,
          Frame.RELEASE,
          Frame.MAP,
          Frame.MAPPED,
          Frame.UNMAP ->
          true;
      default -> false;
    };
  }

  void dispatch(Frame frame) {
    switch (frame.type()) {
      case Frame.BEGIN,
          Frame.PART,
          Frame.OFFER,
          Frame.LANDED,
          Frame.WITHDRAW,
          Frame.CUT,
          Frame.BLOCKED,
          Frame.RETURN -> {
        if (Frame.isId(frame.lane())) {
          parts.receiveLanes.ofId(frame.lane()).onFrame(frame);
        } else {
          toCalls(frame);
        }
      }
      case Frame.CREDIT, Frame.GROW, Frame.RECLAIM, Frame.GRANT -> {
        if (Frame.isId(frame.lane())) {
          parts.sendLanes.ofId(frame.lane()).onFrame(frame);
        } else {
          toCalls(frame);
        }
      }
      case Frame.DEMAND,
          Frame.PAUSE,
          Frame.HEADERS,
          Frame.TRAILERS,
          Frame.END,
          Frame.STOP,
          Frame.ERROR ->
          toCalls(frame);
      case Frame.SHARED -> parts.context.mapped.onShared(frame, this::dispatch);
      case Frame.MAP, Frame.UNMAP -> parts.context.mapped.onFrame(frame);
      case Frame.MAPPED, Frame.RELEASE -> parts.context.lent.onFrame(frame);
      case Frame.ATTACH, Frame.DETACH, Frame.WROTE -> parts.exports.onFrame(frame);
      case Frame.ATTACHED, Frame.REFUSED, Frame.REVOKE -> parts.remoteRegions.onFrame(frame);
      case Frame.PUT, Frame.GET, Frame.FETCH_ADD, Frame.COMPARE_AND_SWAP ->
          parts.relay.onFrame(frame);
      case Frame.ACK, Frame.DATA, Frame.RESULT -> parts.oneSided.onFrame(frame);
      case Frame.PING -> writer.control(Frame.PONG, 0);
      case Frame.PONG -> {
        if (parts.pings.onPong()) {
          parts.sender.scheduler.barriers().confirmed();
        }
      }
      case Frame.DRAINING -> parts.notice.onNotice();
      case Frame.HEARTBEAT -> connection.liveness.onHeartbeat();
      case Frame.CLOSE, Frame.CLOSE_ACK, Frame.ABORT -> connection.closing.onFrame(frame);
      case Frame.PADDING -> {}
      default -> throw Frame.violation("a frame of the unknown type " + frame.type());
    }
  }

  private void toCalls(Frame frame) {
    if (frame.lane() == Frame.REQUEST_CREDIT || frame.lane() == Frame.ITEM_CREDIT) {
      calls.onCreditFrame(frame);
    } else {
      calls.onFrame(frame);
    }
  }
}
