package io.penstock.internal.endpoint;

import io.penstock.internal.call.CallTable;
import io.penstock.internal.call.MetadataExchange;
import io.penstock.internal.call.RequestResponder;
import io.penstock.internal.call.Requester;
import io.penstock.internal.call.StreamResponder;
import io.penstock.internal.receive.ReceiveLane;
import io.penstock.internal.receive.ReceiveLanes;
import io.penstock.internal.rma.ExportedRegions;
import io.penstock.internal.rma.OneSidedLane;
import io.penstock.internal.rma.RelayServer;
import io.penstock.internal.rma.RemoteRegions;
import io.penstock.internal.send.Barriers;
import io.penstock.internal.send.CreditedLane;
import io.penstock.internal.send.SendLanes;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import org.jspecify.annotations.Nullable;

/** Knows which part of an endpoint each type of frame is for. */
final class FrameDispatcher {
  /** How many bytes of the calls and replies that arrivals bring about go into one packet. */
  private static final int CALL_PACKET = 1024;

  private final FrameWriter writer;
  private final SendLanes sendLanes;
  private final ReceiveLanes receiveLanes;
  private final Barriers barriers;
  private final CallTable calls;
  private final Requester requester;
  private final StreamResponder responder;
  private final RequestResponder requests;
  private final ExportedRegions exports;
  private final RemoteRegions remoteRegions;
  private final RelayServer relay;
  private final OneSidedLane oneSided;
  private final MetadataExchange metadata;
  private final Pings pings;
  private final DrainNotice notice;
  private final Liveness liveness;
  private final GracefulClose closing;

  FrameDispatcher(
      FrameWriter writer,
      SendLanes sendLanes,
      ReceiveLanes receiveLanes,
      Barriers barriers,
      CallTable calls,
      Requester requester,
      StreamResponder responder,
      RequestResponder requests,
      ExportedRegions exports,
      RemoteRegions remoteRegions,
      RelayServer relay,
      OneSidedLane oneSided,
      MetadataExchange metadata,
      Pings pings,
      DrainNotice notice,
      Liveness liveness,
      GracefulClose closing) {
    this.writer = writer;
    this.sendLanes = sendLanes;
    this.receiveLanes = receiveLanes;
    this.barriers = barriers;
    this.calls = calls;
    this.requester = requester;
    this.responder = responder;
    this.requests = requests;
    this.exports = exports;
    this.remoteRegions = remoteRegions;
    this.relay = relay;
    this.oneSided = oneSided;
    this.metadata = metadata;
    this.pings = pings;
    this.notice = notice;
    this.liveness = liveness;
    this.closing = closing;
  }

  /** Returns the lane that a message is for; null for a stream that has ended. */
  @Nullable ReceiveLane receiveLane(int lane) {
    return Frame.isId(lane) ? receiveLanes.ofId(lane) : calls.receiveLane(lane);
  }

  /**
   * Handles any frame but {@link Frame#MESSAGE}. Those of a call come first, so that their path
   * stays short enough to inline.
   */
  void dispatch(Frame frame) {
    if (frame.type() == Frame.REQUEST) {
      requests.onRequest(frame);
    } else if (frame.type() == Frame.REPLY) {
      requester.onReply(frame);
    } else {
      dispatchOther(frame);
      return;
    }
    // The peer starts on the first answers while this side makes the next, so they do not take
    // turns.
    writer.commitFrom(CALL_PACKET);
  }

  private void dispatchOther(Frame frame) {
    int lane = frame.lane();
    switch (frame.type()) {
      case Frame.BEGIN,
          Frame.PART,
          Frame.OFFER,
          Frame.LANDED,
          Frame.WITHDRAW,
          Frame.BLOCKED,
          Frame.RETURN -> {
        ReceiveLane to = receiveLane(lane);
        if (to != null) {
          to.onFrame(frame);
        } else if (lane == Frame.ENDPOINT && frame.type() == Frame.RETURN) {
          receiveLanes.onEndpointReturn(frame);
        }
      }
      case Frame.CREDIT, Frame.GROW, Frame.RECLAIM, Frame.GRANT -> {
        CreditedLane to = Frame.isId(lane) ? sendLanes.ofId(lane) : calls.sendLane(lane);
        if (to != null) {
          to.onFrame(frame);
        } else if (lane == Frame.ENDPOINT && frame.type() != Frame.GRANT) {
          sendLanes.onEndpointFrame(frame);
        }
      }
      case Frame.BORROWED, Frame.BEGIN_BORROWED ->
          receiveLanes.onBorrowed(frame, calls.receiveLane(lane));
      case Frame.METADATA -> metadata.onFrame(frame);
      case Frame.OPEN -> responder.onOpen(frame);
      case Frame.DEMAND, Frame.END, Frame.STOP, Frame.ERROR -> calls.onFrame(frame);
      case Frame.ATTACH, Frame.DETACH, Frame.WROTE -> exports.onFrame(frame);
      case Frame.ATTACHED, Frame.REFUSED, Frame.REVOKE -> remoteRegions.onFrame(frame);
      case Frame.PUT, Frame.GET, Frame.FETCH_ADD, Frame.COMPARE_AND_SWAP -> relay.onFrame(frame);
      case Frame.ACK, Frame.DATA, Frame.RESULT -> oneSided.onFrame(frame);
      case Frame.PING -> writer.control(Frame.PONG, 0);
      case Frame.PONG -> {
        if (pings.onPong()) {
          barriers.confirmed();
        }
      }
      case Frame.DRAINING -> notice.onNotice();
      case Frame.HEARTBEAT -> liveness.onHeartbeat();
      case Frame.GOODBYE, Frame.FAREWELL, Frame.ABORT -> closing.onFrame(frame);
      default -> {
        if (frame.type() < Frame.FIRST_OPTIONAL) {
          throw Frame.violation("a frame of the unknown type " + frame.type());
        }
      }
    }
  }
}
