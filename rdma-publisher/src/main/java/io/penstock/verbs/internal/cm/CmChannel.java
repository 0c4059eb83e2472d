package io.penstock.verbs.internal.cm;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Errno;
import io.penstock.verbs.internal.abi.Block;
import io.penstock.verbs.internal.abi.LibRdmacm;
import io.penstock.verbs.internal.abi.Libraries;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaEventChannel;
import io.penstock.verbs.internal.device.Descriptors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Owns an event channel and the ids on it, and hands each event to its id on a progress thread. */
public final class CmChannel {
  private static final int EVENTS_AT_ONCE = 32;

  private final EventLoop loop;
  private final long handle;
  private final EventLoop.Handle watch;
  private final Block out = new Block(Long.BYTES);
  private final Map<Long, CmId> ids = new HashMap<>();
  private final Consumer<PenstockException> onFailure;
  private boolean closed;

  /** The ids that are not destroyed yet, and the owner until it closes this. */
  private int users = 1;

  /** Opens a channel. What a handler of an event throws goes to {@code onFailure}. */
  public CmChannel(EventLoop loop, Consumer<PenstockException> onFailure) {
    this.loop = loop;
    this.onFailure = onFailure;
    handle = Libraries.cm().rdma_create_event_channel();
    if (handle == 0) {
      throw Errno.failure(Reason.TRANSPORT_UNAVAILABLE, "rdma_create_event_channel");
    }
    try {
      watch = Descriptors.watch(loop, RdmaEventChannel.descriptor(handle), this::dispatch);
    } catch (RuntimeException | Error e) {
      Libraries.cm().rdma_destroy_event_channel(handle);
      throw e;
    }
  }

  /** Creates an id in {@code RDMA_PS_TCP} or {@code RDMA_PS_UDP}. */
  public CmId open(int portSpace) {
    if (Libraries.cm().rdma_create_id(handle, out.address(), 0, portSpace) < 0) {
      throw Errno.failure(Reason.TRANSPORT_ERROR, "rdma_create_id");
    }
    return adopt(out.pointer());
  }

  private CmId adopt(long id) {
    CmId owner;
    try {
      owner = new CmId(id, this);
    } catch (OutOfMemoryError e) {
      Libraries.cm().rdma_destroy_id(id);
      throw e;
    }
    users++;
    try {
      ids.put(id, owner);
    } catch (OutOfMemoryError e) {
      owner.close();
      throw e;
    }
    return owner;
  }

  EventLoop loop() {
    return loop;
  }

  void onDestroyed(CmId id) {
    release();
    ids.remove(id.handle());
  }

  private void release() {
    if (--users == 0) {
      Libraries.cm().rdma_destroy_event_channel(handle);
    }
  }

  /** Runs what an event, a timer or the end of a background call leads to. */
  public void guarded(Runnable step) {
    try {
      step.run();
    } catch (PenstockException e) {
      onFailure.accept(e);
    }
  }

  private void dispatch() {
    LibRdmacm cm = Libraries.cm();
    for (int count = 0; count < EVENTS_AT_ONCE && !closed; count++) {
      if (cm.rdma_get_cm_event(handle, out.address()) < 0) {
        return;
      }
      RdmaCmEvent event;
      try {
        event = new RdmaCmEvent(out.pointer());
      } finally {
        // Before all else, and even with a full heap, because destroying an id waits for this.
        cm.rdma_ack_cm_event(out.pointer());
      }
      guarded(() -> deliver(event));
    }
  }

  private void deliver(RdmaCmEvent event) {
    if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_CONNECT_REQUEST) {
      requireNonNull(ids.get(event.listenerId())).deliverRequest(adopt(event.id()), event);
    } else {
      requireNonNull(ids.get(event.id())).deliver(event);
    }
  }

  /** Destroys the remaining ids, whose queue pairs must be gone, and the channel. */
  public void close() {
    if (!closed) {
      closed = true;
      List.copyOf(ids.values()).forEach(CmId::close);
      watch.cancel();
      release();
    }
  }
}
