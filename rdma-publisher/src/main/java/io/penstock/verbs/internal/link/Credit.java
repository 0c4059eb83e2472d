package io.penstock.verbs.internal.link;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;

/**
 * Counts receives, so that every send finds one posted.
 *
 * <p>Each packet costs a credit, which comes back once its buffer is posted again. A send that only
 * returns credit costs none. It returns at least {@link #BATCH}, so no more than {@code PACKETS /
 * BATCH} of them can be unread, and that many buffers are kept beyond the credit. That bound holds
 * because their buffers are posted again before any packet that spends their credit.
 */
final class Credit {
  static final int PACKETS = 28;
  static final int BATCH = 7;
  static final int RECEIVES = PACKETS + PACKETS / BATCH;

  private int available = PACKETS;
  private int packetsRead;
  private boolean returnRead;
  private int owed;

  boolean canSend() {
    return available > 0;
  }

  void spend() {
    available--;
  }

  /** Takes the credit that a header returns. */
  void onReturned(long credits) {
    if (credits < 0 || credits > PACKETS - available) {
      throw new PenstockException(
          Reason.PROTOCOL_ERROR,
          "the peer returned " + credits + " receive credits, but owes " + (PACKETS - available));
    }
    available += (int) credits;
  }

  /** Notes a buffer that has been read, and held a packet or only credit. */
  void onRead(boolean packet) {
    if (packet) {
      packetsRead++;
    } else {
      returnRead = true;
    }
  }

  /** Returns whether the buffers that were read must be posted before any further send. */
  boolean mustRepost() {
    return returnRead || packetsRead + owed >= BATCH;
  }

  void onReposted() {
    // Credit is owed only from here on: returned any earlier, it would let the peer send to a
    // receive that is not posted yet.
    owed += packetsRead;
    packetsRead = 0;
    returnRead = false;
  }

  /** Returns whether enough is owed for a send of its own. */
  boolean mustReturn() {
    return owed >= BATCH;
  }

  /** Returns all that is owed, for a header to carry. */
  int takeOwed() {
    int credits = owed;
    owed = 0;
    return credits;
  }
}
