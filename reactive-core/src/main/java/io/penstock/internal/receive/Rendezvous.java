package io.penstock.internal.receive;

import io.penstock.internal.memory.Budget;
import io.penstock.internal.send.TransferQueue;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;

/**
 * An endpoint's large messages, from the grant until they are whole. The peer may write to granted
 * memory after its stream has ended, so that is kept here and not in the lane.
 */
public final class Rendezvous {
  private final FrameWriter writer;
  private final TransferQueue transfers;
  private final Budget budget;
  private final StagingPool staging = new StagingPool();
  private final Map<Integer, RendezvousBuffer> filling = new HashMap<>();

  public Rendezvous(FrameWriter writer, TransferQueue transfers, Budget budget) {
    this.writer = writer;
    this.transfers = transfers;
    this.budget = budget;
  }

  Budget budget() {
    return budget;
  }

  StagingPool staging() {
    return staging;
  }

  void grant(RendezvousBuffer buffer) {
    if (filling.putIfAbsent(buffer.lane().id(), buffer) != null) {
      buffer.release();
      throw Frame.violation("a second large message on a lane before the first");
    }
    buffer.grant(transfers).write(writer, buffer.lane().id());
  }

  /** Handles a frame if it is for a granted message, and returns whether it was. */
  public boolean onFrame(Frame frame) {
    RendezvousBuffer buffer = filling.isEmpty() ? null : filling.get(frame.lane());
    if (buffer == null || frame.type() == Frame.BLOCKED) {
      return false;
    }
    switch (frame.type()) {
      case Frame.PART -> buffer.append(frame.buffer(), frame.bytesAt(0), frame.bytesLength(0));
      case Frame.LANDED -> buffer.landed();
      case Frame.WITHDRAW -> {
        filling.remove(frame.lane());
        buffer.release();
        buffer.lane().onWithdraw(buffer);
      }
      default -> throw Frame.violation("a new message on a lane before the end of a large one");
    }
    if (buffer.isWhole()) {
      filling.remove(frame.lane());
      buffer.lane().onLanded(buffer);
    }
    return true;
  }

  void trim() {
    staging.trim();
  }

  /** Frees granted memory: all of it, or only what the peer has no address of. */
  public void release(boolean all) {
    staging.close();
    for (Iterator<RendezvousBuffer> each = filling.values().iterator(); each.hasNext(); ) {
      RendezvousBuffer buffer = each.next();
      if (all || !buffer.isExposed()) {
        each.remove();
        buffer.release();
      }
    }
  }
}
