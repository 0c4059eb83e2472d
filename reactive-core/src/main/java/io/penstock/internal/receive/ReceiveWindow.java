package io.penstock.internal.receive;

import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.os.Sizes;

/**
 * A receiver's view of a sender's credit, for one lane or for the endpoint. Its size is the sum of
 * what the sender may still spend, what is held, and what was freed and not yet refunded.
 */
final class ReceiveWindow {
  final int lane;
  private final FrameWriter writer;
  private final WindowGrowth growth;
  private final int floor;
  private int size;
  private int credit;
  private int freed;
  private long refunded;
  private long uncredited;
  private boolean senderBlocked;
  private boolean closed;

  ReceiveWindow(FrameWriter writer, WindowGrowth growth, int lane, int floor) {
    this.writer = writer;
    this.growth = growth;
    this.lane = lane;
    this.floor = floor;
    size = floor;
    credit = floor;
  }

  int size() {
    return size;
  }

  int grownBy() {
    return size - floor;
  }

  /** Returns all that its lane's reader ever took. */
  long consumed() {
    return refunded + freed + uncredited;
  }

  /** Notes a message that used no credit of this window, but shows that its lane is busy. */
  void onBypassed(int length) {
    uncredited += length;
  }

  /** Pays for what has arrived, or throws if the sender lacked the credit. */
  void charge(int cost) {
    credit -= cost;
    if (credit < 0) {
      throw Frame.violation(
          "more "
              + (lane == Frame.ENDPOINT
                  ? "than the endpoint's credit"
                  : "on lane " + lane + " than its credit")
              + ", in a window of "
              + Sizes.format(size));
    }
  }

  void free(int cost) {
    freed += cost;
    if (freed >= size >> 2) {
      refund();
    }
  }

  void onBlocked() {
    senderBlocked = true;
    refundIfBlocked();
  }

  /** A blocked sender may need the whole window, so it gets what is free however little that is. */
  void refundIfBlocked() {
    if (senderBlocked) {
      refund();
    }
  }

  private void refund() {
    sendRefund();
    if (size > floor) {
      growth.shrinkIfShort(this);
    }
  }

  private void sendRefund() {
    if (freed > 0 && !closed) {
      writer.sum(Frame.CREDIT, lane, freed);
      credit += freed;
      refunded += freed;
      freed = 0;
      senderBlocked = false;
    }
  }

  void grow(int bytes) {
    size += bytes;
    credit += bytes;
    writer.sum(Frame.GROW, lane, bytes);
  }

  /** Asks for growth back. The refund goes first, since a sender can return only what it has. */
  void reclaim(int bytes) {
    if (!closed) {
      sendRefund();
      writer.control(Frame.RECLAIM, lane, bytes);
    }
  }

  void onReturn(Frame frame) {
    int bytes = (int) frame.amount(Math.min(credit, grownBy()), "a return of credit");
    if (!closed) {
      credit -= bytes;
      shrink(bytes);
    }
  }

  private void shrink(int bytes) {
    if (bytes > 0) {
      size -= bytes;
      growth.onShrunk(this, bytes);
    }
  }

  /** Sends nothing more. */
  void close() {
    closed = true;
  }

  /** Closes, and gives the growth back to the node. */
  void release() {
    close();
    shrink(grownBy());
    growth.forget(this);
  }
}
