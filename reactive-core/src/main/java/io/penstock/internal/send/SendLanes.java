package io.penstock.internal.send;

import io.penstock.internal.codec.CodecRunner;
import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.internal.wire.MessageBatch;
import org.jspecify.annotations.Nullable;

/** The sending ends of an endpoint's ids, and the maker of those of its streams. */
public final class SendLanes {
  private final SendScheduler scheduler;
  private final FrameWriter writer;
  private final MessageBatch batch;
  private final TransferQueue transfers;
  private final CodecRunner codecs;
  private final TrafficCounters counters;
  private final ConnectionLimits peer;
  private final SendWindow endpointCredit;
  private final @Nullable CreditedLane[] ids = new CreditedLane[Frame.FIRST_STREAM];

  public SendLanes(
      SendScheduler scheduler,
      FrameWriter writer,
      MessageBatch batch,
      TransferQueue transfers,
      CodecRunner codecs,
      TrafficCounters counters,
      ConnectionLimits peer) {
    this.scheduler = scheduler;
    this.writer = writer;
    this.batch = batch;
    this.transfers = transfers;
    this.codecs = codecs;
    this.counters = counters;
    this.peer = peer;
    endpointCredit = new SendWindow(peer.endpointCredit(), peer.maxWindow());
  }

  /** Returns the lane of an id if it has been used. Any thread may call this. */
  public @Nullable CreditedLane peek(int id) {
    return ids[id];
  }

  /** Returns the lane of an id, or throws if there is no such id. */
  public CreditedLane ofId(int id) {
    CreditedLane lane = ids[Frame.checkId(id)];
    if (lane == null) {
      lane = create(id, false);
      ids[id] = lane;
    }
    return lane;
  }

  /** Returns a new lane, which carries a {@code single} request or reply, or else items. */
  public CreditedLane newStream(int stream, boolean single) {
    return create(stream, single);
  }

  private CreditedLane create(int id, boolean single) {
    return new CreditedLane(
        scheduler, writer, batch, transfers, codecs, counters, peer, endpointCredit, id, single);
  }

  /** Returns a sender of single frames that shares the endpoint's credit with the lanes. */
  public SingleFrameSender newSingleFrameSender() {
    return new SingleFrameSender(
        writer,
        batch,
        scheduler.barriers(),
        codecs,
        counters,
        peer,
        endpointCredit,
        transfers.limits().maxShort());
  }

  /** Handles a frame about the endpoint's credit. No lane waits for that, so none is resumed. */
  public void onEndpointFrame(Frame frame) {
    endpointCredit.onFrame(frame, writer);
  }
}
