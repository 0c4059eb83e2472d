package io.penstock.verbs.internal.device;

import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Errno;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.IbvContext;
import io.penstock.verbs.internal.abi.IbvRecvWr;
import java.nio.ByteBuffer;

/**
 * A queue pair's receive side: a ring of equal buffers, which the device fills in order. Their
 * completions have negative ids, unlike those of sends.
 */
public final class ReceiveQueue {
  private final IbvContext context;
  private final long queuePair;
  private final CallCounter calls;
  private final PinnedBuffer buffers;
  private final IbvRecvWr requests;
  private final Block badOut = new Block(Long.BYTES);
  private final int slots;
  private final int slotBytes;
  private int firstFree;
  private int free;

  ReceiveQueue(
      IbvContext context,
      long queuePair,
      PinnedBuffer buffers,
      int slots,
      int slotBytes,
      CallCounter calls) {
    this.context = context;
    this.queuePair = queuePair;
    this.buffers = buffers;
    this.slots = slots;
    this.slotBytes = slotBytes;
    this.calls = calls;
    requests = new IbvRecvWr(slots);
    for (int slot = 0; slot < slots; slot++) {
      long address = buffers.address() + (long) slot * slotBytes;
      requests.set(slot, ~slot, address, slotBytes, buffers.localKey());
    }
    free = slots;
  }

  public static boolean isReceive(long completionId) {
    return completionId < 0;
  }

  public ByteBuffer bytes() {
    return buffers.bytes();
  }

  /** Returns where in {@link #bytes} a completed receive's data lies. */
  public int offset(long completionId) {
    return ~(int) completionId * slotBytes;
  }

  /** Notes that the oldest filled buffer has been read. */
  public void release() {
    free++;
  }

  /** Returns how many buffers wait for {@link #post}. */
  public int released() {
    return free;
  }

  /** Hands all released buffers to the device in one call. */
  public void post() {
    if (free == 0) {
      return;
    }
    long first = requests.address(firstFree);
    for (; free > 0; free--) {
      int slot = firstFree;
      firstFree = slot + 1 == slots ? 0 : slot + 1;
      if (free > 1) {
        requests.chain(slot, firstFree);
      } else {
        requests.endChain(slot);
      }
    }
    calls.add(1);
    int errno = context.postRecv(queuePair, first, badOut.address());
    if (errno != 0) {
      throw Errno.failure(Reason.TRANSPORT_ERROR, "ibv_post_recv", errno);
    }
  }
}
