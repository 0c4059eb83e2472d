package io.penstock.verbs.internal.ud;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.spi.EventLoop;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.IbvGrh;
import io.penstock.verbs.internal.abi.IbvWc;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.abi.RdmaJoinAttr;
import io.penstock.verbs.internal.device.AddressHandle;
import io.penstock.verbs.internal.device.PinnedBuffer;
import io.penstock.verbs.internal.device.ProtectionDomain;
import io.penstock.verbs.internal.device.QueuePair;
import io.penstock.verbs.internal.device.ReceiveQueue;
import io.penstock.verbs.internal.device.SendQueue;
import io.penstock.verbs.internal.device.Teardown;
import io.penstock.verbs.internal.link.VerbsDomain;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A port with an unreliable datagram queue pair. */
final class UdPort extends SidrPort implements PortProvider.QueuePort {
  private static final int MAX_SENDS = 64;
  private static final int RECEIVES = 128;
  private static final int REPOST_BATCH = 8;

  private final ProtectionDomain memory;
  private final Teardown teardown;
  private final int mtu;
  private final int depth;
  private final PinnedBuffer frames;
  private final QueuePair queuePair;
  private final SendQueue sends;
  private final Set<UdPath> paths = new HashSet<>();

  /** Paths that were closed while a request still used them. */
  private final List<UdPath> retiring = new ArrayList<>();

  UdPort(
      EventLoop loop,
      InetSocketAddress address,
      VerbsDomain domain,
      boolean sending,
      boolean receiving,
      PortProvider.Events events,
      Teardown teardown) {
    super(loop, address, domain.choice(), events, teardown);
    this.teardown = teardown;
    memory = domain.on(requireNonNull(id.device()));
    mtu = id.port().mtuBytes();
    depth = sending ? Math.min(domain.sendQueueDepth(), MAX_SENDS) : 1;
    frames = PinnedBuffer.allocate(memory, depth * mtu, false, teardown);
    // Added before the queue pair's steps, so that it runs when no request is left to use them.
    teardown.add(() -> paths.forEach(path -> path.handle.close()));
    QueuePair.Shape shape =
        new QueuePair.Shape(
            Constants.IBV_QPT_UD, depth, 1, receiving ? RECEIVES : 1, IbvGrh.SIZE + mtu);
    queuePair = new QueuePair(id.handle(), memory, shape, loop, this::wake, teardown);
    sends = queuePair.sends();
    if (sending && receiving) {
      listen(queuePair.number());
    }
  }

  private final class UdPath implements PortProvider.Path {
    final AddressHandle handle;

    /** How many requests must have completed before the handle is free. */
    long usedUntil;

    UdPath(AddressHandle handle) {
      this.handle = handle;
    }

    @Override
    public void send(byte[] frame, int length) {
      int at = sends.begin(Constants.IBV_WR_SEND) * mtu;
      frames.bytes().put(at, frame, 0, length);
      // The copy in the slot's own buffer is what the device reads; the caller reuses its array.
      sends.piece(frames.address() + at, length, frames.localKey());
      sends.destination(handle);
      sends.inlineIfShort(length);
      if (sends.unsignalled() >= depth / 2) {
        sends.signal();
      }
      usedUntil = sends.begun();
    }

    @Override
    public void close() {
      if (!tryFree()) {
        retiring.add(this);
      }
    }

    boolean tryFree() {
      if (sends.completed() < usedUntil) {
        return false;
      }
      if (paths.remove(this)) {
        handle.close();
      }
      return true;
    }
  }

  @Override
  PortProvider.Path path(RdmaCmEvent event) {
    UdPath path = new UdPath(new AddressHandle(memory, event));
    paths.add(path);
    return path;
  }

  @Override
  public int maxFrame() {
    return mtu;
  }

  @Override
  public int room() {
    return depth - sends.outstanding();
  }

  @Override
  public long completed() {
    return sends.completed();
  }

  @Override
  public void join(InetAddress group, boolean receives, Consumer<PortProvider.Path> onJoined) {
    RdmaJoinAttr membership = new RdmaJoinAttr(group, receives);
    id.onEvent(
        event -> {
          if (event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_MULTICAST_JOIN) {
            onJoined.accept(path(event));
          } else {
            onUnexpected(event);
          }
        });
    id.join(membership);
    // Added last, so that the group is left while the queue pair attached to it still exists.
    teardown.add(() -> id.leave(membership));
  }

  @Override
  public void flush() {
    // The last request of each chain is signalled, because a send completes only when its frame is
    // known to have left.
    if (sends.hasUnposted()) {
      sends.signal();
      sends.post();
    }
  }

  @Override
  public int poll() {
    int count = queuePair.completions().poll();
    IbvWc batch = queuePair.completions().batch();
    ReceiveQueue receives = queuePair.receives();
    for (int index = 0; index < count; index++) {
      long completionId = batch.id(index);
      if (!batch.succeeded(index)) {
        throw queuePair.failure(index);
      } else if (ReceiveQueue.isReceive(completionId)) {
        int at = receives.offset(completionId) + IbvGrh.SIZE;
        events.onFrame(receives.bytes(), at, batch.length(index) - IbvGrh.SIZE);
        receives.release();
      } else {
        sends.complete(completionId);
        retiring.removeIf(UdPath::tryFree);
      }
    }
    if (receives.released() >= REPOST_BATCH) {
      receives.post();
    }
    return count;
  }

  @Override
  public boolean arm() {
    return queuePair.completions().arm();
  }

  private void wake() {
    PenstockException failure = queuePair.asyncFailure();
    if (failure == null) {
      events.wake();
    } else {
      events.onFailed(failure);
    }
  }
}
