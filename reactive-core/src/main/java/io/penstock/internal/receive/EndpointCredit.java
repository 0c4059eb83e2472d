package io.penstock.internal.receive;

import io.penstock.internal.wire.ConnectionLimits;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;

/**
 * The credit that all of a peer's calls borrow from, so that a request and its reply need no offer.
 */
final class EndpointCredit {
  private static final int MAX_SIZE = 8 << 20;

  /** Longer messages take so long that the round trip for a grant hardly adds to it. */
  private static final int LONGEST_WORTH_GROWTH = MAX_SIZE / 4;

  final ReceiveWindow window;
  private final WindowGrowth growth;
  private final boolean exists;

  EndpointCredit(FrameWriter writer, WindowGrowth growth, ConnectionLimits own) {
    this.growth = growth;
    window = new ReceiveWindow(writer, growth, Frame.ENDPOINT, own.endpointCredit());
    exists = own.isElastic();
  }

  /** Notes a request or reply that was offered, which means that the credit did not reach. */
  void onMissed(int length) {
    if (exists && length <= LONGEST_WORTH_GROWTH) {
      // Room for four, because the next call starts before the last one's refund has come.
      long target = Math.max(2L * window.size(), 4L * (length + Frame.MESSAGE_CHARGE));
      growth.grow(window, Math.min(target, MAX_SIZE), Long.MAX_VALUE);
    }
  }
}
