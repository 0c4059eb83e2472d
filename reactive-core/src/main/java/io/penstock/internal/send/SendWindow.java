package io.penstock.internal.send;

import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;

/**
 * A sender's credit, for one lane or for the endpoint. Its size lies from the floor in the
 * handshake to the peer's limit, and its credit from 0 to its size.
 */
final class SendWindow {
  private final int floor;
  private final int limit;
  private int size;
  private int credit;

  SendWindow(int floor, int limit) {
    this.floor = floor;
    this.limit = limit;
    size = floor;
    credit = floor;
  }

  int floor() {
    return floor;
  }

  int size() {
    return size;
  }

  int credit() {
    return credit;
  }

  void spend(int cost) {
    credit -= cost;
  }

  /** Handles {@link Frame#CREDIT}, {@link Frame#GROW} and {@link Frame#RECLAIM}. */
  void onFrame(Frame frame, FrameWriter writer) {
    switch (frame.type()) {
      case Frame.CREDIT -> credit += (int) frame.amount(size - credit, "a credit");
      case Frame.GROW -> resize((int) frame.amount(Math.max(0, limit - size), "a window's growth"));
      default -> {
        int returned =
            (int)
                Math.min(frame.amount(limit, "a wish for credit"), Math.min(credit, size - floor));
        if (returned > 0) {
          resize(-returned);
          writer.sum(Frame.RETURN, frame.lane(), returned);
        }
      }
    }
  }

  private void resize(int change) {
    size += change;
    credit += change;
  }
}
