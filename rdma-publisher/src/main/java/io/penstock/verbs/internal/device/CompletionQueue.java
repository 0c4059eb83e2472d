package io.penstock.verbs.internal.device;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Errno;
import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.IbvCompChannel;
import io.penstock.verbs.internal.abi.IbvContext;
import io.penstock.verbs.internal.abi.IbvWc;
import io.penstock.verbs.internal.abi.LibIbverbs;
import io.penstock.verbs.internal.abi.Libraries;

/** Owns a completion queue and the channel on which its thread sleeps. */
public final class CompletionQueue {
  private static final int BATCH = 32;

  private final IbvContext context;
  private final CallCounter calls;
  private final Runnable wake;
  private final long channel;
  private final long handle;
  private final IbvWc batch = new IbvWc(BATCH);
  private final Block eventOut = new Block(2 * Long.BYTES);
  private boolean notifying;

  /** How many entries {@link #arm} found, which the next poll hands out. */
  private int held;

  CompletionQueue(
      Device device,
      int entries,
      EventLoop loop,
      Runnable wake,
      CallCounter calls,
      Teardown teardown) {
    this.context = device.context();
    this.calls = calls;
    this.wake = wake;
    LibIbverbs verbs = Libraries.verbs();
    String action = "create a completion queue on " + device.name();
    channel =
        teardown.openPointer(
            () -> verbs.ibv_create_comp_channel(context.address()),
            verbs::ibv_destroy_comp_channel);
    if (channel == 0) {
      throw LockedMemory.failure(action, "ibv_create_comp_channel", Natives.errno());
    }
    int vector = device.nextCompletionVector();
    handle =
        teardown.openPointer(
            () -> verbs.ibv_create_cq(context.address(), entries, 0, channel, vector),
            verbs::ibv_destroy_cq);
    if (handle == 0) {
      throw LockedMemory.failure(action, "ibv_create_cq", Natives.errno());
    }
    teardown.open(
        () -> Descriptors.watch(loop, IbvCompChannel.descriptor(channel), this::onEvent),
        EventLoop.Handle::cancel);
  }

  long handle() {
    return handle;
  }

  /** Returns the entries of the last poll. */
  public IbvWc batch() {
    return batch;
  }

  /** Fills the batch and returns the number of its entries. */
  public int poll() {
    int count = held;
    if (count > 0) {
      held = 0;
      return count;
    }
    calls.add(1);
    count = context.pollCq(handle, BATCH, batch.address());
    if (count < 0) {
      throw new PenstockException(Reason.TRANSPORT_ERROR, "ibv_poll_cq failed with " + count);
    }
    return count;
  }

  /** Asks to be woken by the next entry. Returns false if there is one already. */
  public boolean arm() {
    if (!notifying) {
      calls.add(1);
      int errno = context.reqNotifyCq(handle);
      if (errno != 0) {
        throw Errno.failure(Reason.TRANSPORT_ERROR, "ibv_req_notify_cq", errno);
      }
      notifying = true;
    }
    // The request covers only entries that come after it.
    held = poll();
    return held == 0;
  }

  private void onEvent() {
    calls.add(1);
    long out = eventOut.address();
    if (Libraries.verbs().ibv_get_cq_event(channel, out, out + Long.BYTES) == 0) {
      calls.add(1);
      // At once, because destroying the queue waits for every event to be acknowledged.
      Libraries.verbs().ibv_ack_cq_events(handle, 1);
    }
    // A request for notification is good for one event, so the next arm must renew it.
    notifying = false;
    wake.run();
  }
}
