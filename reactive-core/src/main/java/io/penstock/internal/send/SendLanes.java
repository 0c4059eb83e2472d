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
  }

  /** Returns the lane of an id, or throws if there is no such id. */
  public CreditedLane ofId(int id) {
    CreditedLane lane = ids[Frame.checkId(id)];
    if (lane == null) {
      lane = create(id, peer.window());
      ids[id] = lane;
    }
    return lane;
  }

  public CreditedLane newStream(int stream) {
    return create(stream, peer.streamWindow());
  }

  private CreditedLane create(int id, int window) {
    return new CreditedLane(
        scheduler, writer, batch, transfers, codecs, counters, peer, id, window);
  }
}
