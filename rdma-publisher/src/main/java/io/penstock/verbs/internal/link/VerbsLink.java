package io.penstock.verbs.internal.link;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Status;
import io.penstock.spi.EventLoop;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Packet;
import io.penstock.spi.Registrar;
import io.penstock.spi.SetupChannel;
import io.penstock.spi.Socket;
import io.penstock.spi.Transfer;
import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.Constants;
import io.penstock.verbs.internal.abi.IbvDeviceAttr;
import io.penstock.verbs.internal.abi.IbvWc;
import io.penstock.verbs.internal.abi.RdmaCmEvent;
import io.penstock.verbs.internal.cm.CmId;
import io.penstock.verbs.internal.device.PinnedBuffer;
import io.penstock.verbs.internal.device.ProtectionDomain;
import io.penstock.verbs.internal.device.QueuePair;
import io.penstock.verbs.internal.device.ReceiveQueue;
import io.penstock.verbs.internal.device.Teardown;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A link over one reliable connected queue pair. */
final class VerbsLink implements Link {
  private static final Logger LOG = LoggerFactory.getLogger(VerbsLink.class);
  private static final int MAX_PIECES = 8;
  private static final int MOST_RECEIVES = Credit.MOST_PACKETS + Credit.RETURNS;
  private static final int MIN_GATHERED_PACKET = 2 << 10;

  /** Long enough for a lost packet to be sent again. */
  private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final CmId id;
  private final ProtectionDomain domain;
  private final EventLoop loop;
  private final Socket socket;
  private final Teardown teardown;
  private final QueuePair queuePair;
  private final Credit credit = new Credit();
  private final Outbound outbound;
  private final BufferGrowth growth;
  private final Runnable wake = this::wake;
  private final LinkLimits limits;
  private @Nullable LinkEvents events;

  /** Why the link is over. It is reported once the completion queue has run empty. */
  private @Nullable PenstockException ending;

  private boolean claimRefused;
  private boolean postRefused;

  VerbsLink(
      CmId id,
      ProtectionDomain domain,
      int wantedDepth,
      QueuePairParameters ours,
      QueuePairParameters theirs,
      SetupChannel channel,
      Teardown teardown) {
    this.id = id;
    this.domain = domain;
    this.loop = channel.loop();
    this.socket = channel.socket();
    this.teardown = teardown;
    IbvDeviceAttr device = domain.device().limits();
    int mostSlots = Math.min(device.maxRequests(), device.maxCompletions() - MOST_RECEIVES);
    int slots = Math.min(wantedDepth + Outbound.SPARE_SLOTS, mostSlots);
    int pieces = Math.min(device.maxPieces(), MAX_PIECES);
    // Allocated before the queue pair, so that the teardown frees them after it, when the device
    // can no longer read them.
    SendRing ring = new SendRing(PinnedBuffer.allocate(domain, SendRing.SHORT, false, teardown));
    growth = new BufferGrowth(domain, loop, credit, ring);
    teardown.add(growth::close);
    PinnedBuffer headers =
        PinnedBuffer.allocate(domain, slots * PacketHeader.SIZE, false, teardown);
    QueuePair.Shape shape =
        new QueuePair.Shape(
            Constants.IBV_QPT_RC,
            slots,
            pieces,
            Credit.FEWEST_PACKETS + Credit.RETURNS,
            MOST_RECEIVES,
            PacketHeader.SLOT_BYTES);
    queuePair = new QueuePair(id.handle(), domain, shape, loop, wake, teardown);
    growth.keepIfFew(queuePair.receives());
    int depth = queuePair.sends().slots() - Outbound.SPARE_SLOTS;
    outbound =
        new Outbound(queuePair.sends(), credit, depth, headers, ring, ours.word(), theirs.word());
    int gather = Math.min(pieces - Outbound.OWN_PIECES, device.maxReadPieces());
    limits =
        new LinkLimits(
            PacketHeader.MAX_PACKET,
            Math.max(0, queuePair.sends().inlineBytes() - PacketHeader.SIZE),
            Math.min(ours.maxTransfer(), theirs.maxTransfer()),
            Math.max(1, gather),
            gather > 0 ? MIN_GATHERED_PACKET : Integer.MAX_VALUE,
            null,
            true,
            ours.atomics() == LinkLimits.Atomics.NONE ? ours.atomics() : theirs.atomics());
  }

  /**
   * Sends a packet of full size, before the start. The peer starts only after this side has
   * accepted the link, so until then nothing but its own probe can arrive.
   */
  void probe(long timeoutNanos, RequestWatch.Outcome outcome) {
    watch(outbound.postProbe(), timeoutNanos, outcome);
  }

  private void watch(long request, long timeoutNanos, RequestWatch.Outcome outcome) {
    RequestWatch watch = new RequestWatch(this, queuePair, request, loop, timeoutNanos, outcome);
    teardown.add(watch::cancel);
    events = watch;
    watch.wake();
  }

  @Override
  public LinkLimits limits() {
    return limits;
  }

  @Override
  public Registrar registrar() {
    return domain;
  }

  @Override
  public long nativeCalls() {
    return queuePair.nativeCalls();
  }

  @Override
  public void start(LinkEvents events) {
    this.events = events;
    ByteBuffer probe = Natives.scratch(1);
    socket.watch(false, () -> onSocketReady(probe));
  }

  @Override
  public boolean claim(int minLength, Packet packet) {
    claimRefused = !outbound.canClaim();
    if (claimRefused) {
      return false;
    }
    outbound.claim(packet);
    return true;
  }

  @Override
  public void commit(int length) {
    if (length > 0) {
      growth.onPacket();
    }
    outbound.commit(length, null);
  }

  @Override
  public Status commit(int length, Transfer tail) {
    growth.onPacket();
    outbound.commit(length, tail);
    return Status.IN_PROGRESS;
  }

  @Override
  public boolean canPost() {
    postRefused = !outbound.canPost();
    return !postRefused;
  }

  @Override
  public Status post(Transfer transfer) {
    if (!canPost()) {
      return Status.NO_RESOURCE;
    }
    outbound.post(transfer);
    return Status.IN_PROGRESS;
  }

  @Override
  public void flush() {
    if (ending != null) {
      return;
    }
    try {
      send();
      if (outbound.isBetweenPackets() && growth.advance(queuePair.receives(), wake)) {
        send();
      }
    } catch (PenstockException e) {
      // Some devices refuse posts on a broken queue pair; packets that arrived still count.
      end(e);
    }
  }

  private void send() {
    // Receives first: the sends return the credit for them.
    if (credit.mustRepost()) {
      queuePair.receives().post();
      credit.onReposted();
    }
    outbound.flush();
  }

  @Override
  public int poll() {
    LinkEvents listener = events;
    if (listener == null) {
      return 0;
    }
    int count = queuePair.completions().poll();
    IbvWc batch = queuePair.completions().batch();
    for (int index = 0; index < count; index++) {
      if (!batch.succeeded(index)) {
        onFailed(batch, index);
      } else if (ReceiveQueue.isReceive(batch.id(index))) {
        onReceived(batch.id(index), batch.length(index), listener);
      } else {
        int transfers = outbound.complete(batch.id(index));
        if (transfers > 0) {
          listener.onCompleted(transfers);
        }
      }
    }
    if (count == 0 && ending != null) {
      events = null;
      listener.onClosed(ending);
      return 1;
    }
    return count;
  }

  private void onReceived(long completionId, int length, LinkEvents listener) {
    if (length < PacketHeader.SIZE) {
      throw new PenstockException(
          Reason.PROTOCOL_ERROR, "the peer sent " + length + " bytes, which is less than a header");
    }
    ReceiveQueue receives = queuePair.receives();
    int at = receives.offset(completionId);
    ByteBuffer bytes = receives.bytes(completionId);
    credit.onHeader(PacketHeader.read(bytes, at));
    boolean isPacket = length > PacketHeader.SIZE;
    if (isPacket) {
      listener.onPacket(bytes, at + PacketHeader.SIZE, length - PacketHeader.SIZE);
    }
    // Only after onPacket, which reads the buffer in place.
    growth.onRead(receives, completionId, isPacket);
  }

  /** A status of its own says more than the flushes and the disconnect that follow from it. */
  private void onFailed(IbvWc batch, int index) {
    if (ending == null || !batch.wasFlushed(index)) {
      ending = queuePair.failure(index);
    }
  }

  @Override
  public boolean arm() {
    flush();
    // Room that came free after a refusal raises no further event, so a sleep now could last for
    // ever. Clearing the flags reports it only once.
    boolean hasRoomAgain =
        (claimRefused && outbound.canClaim()) || (postRefused && outbound.canPost());
    if (hasRoomAgain) {
      claimRefused &= !outbound.canClaim();
      postRefused &= !outbound.canPost();
      return false;
    }
    return ending == null && queuePair.completions().arm();
  }

  void onCmEvent(RdmaCmEvent event) {
    end(
        event.type() == RdmaCmEvent.Type.RDMA_CM_EVENT_DISCONNECTED
            ? new PenstockException(Reason.PEER_LOST, "the peer closed the connection: " + event)
            : new PenstockException(Reason.TRANSPORT_ERROR, "the connection ended with " + event));
  }

  /** Nothing is written to the socket after the handshake; it is there to report the peer's end. */
  private void onSocketReady(ByteBuffer probe) {
    try {
      int count = socket.read(probe.clear());
      if (count < 0) {
        end(new PenstockException(Reason.PEER_LOST, "the peer closed the connection, or died"));
      } else if (count > 0) {
        end(new PenstockException(Reason.PROTOCOL_ERROR, "the peer wrote after the handshake"));
      }
    } catch (PenstockException e) {
      end(e);
    }
  }

  private void end(PenstockException cause) {
    if (ending == null) {
      ending = cause;
    }
    wake();
  }

  private void wake() {
    if (events != null) {
      if (ending == null) {
        ending = queuePair.asyncFailure();
      }
      events.wake();
    }
  }

  @Override
  public void close(Runnable unreachable) {
    events = null;
    Linger linger = new Linger(unreachable);
    if (ending != null || !outbound.hasOnlySendsOutstanding()) {
      linger.finish();
      return;
    }
    long marker;
    try {
      marker = outbound.postMarker();
    } catch (PenstockException e) {
      linger.onFailed(e);
      return;
    }
    watch(marker, LINGER_NANOS, linger);
  }

  /**
   * Lets the last packets arrive, which closing a socket does by itself and destroying a queue pair
   * does not. They lie in the link's own memory, and core keeps the loop running until the peer is
   * unreachable.
   */
  private final class Linger implements RequestWatch.Outcome {
    private final Runnable unreachable;

    Linger(Runnable unreachable) {
      this.unreachable = unreachable;
    }

    @Override
    public void onArrived() {
      finish();
    }

    @Override
    public void onUnanswered() {
      LOG.debug("the last packets on {} were not answered", domain.device().name());
      finish();
    }

    @Override
    public void onFailed(PenstockException cause) {
      LOG.debug("the last packets on {} may not have arrived", domain.device().name(), cause);
      finish();
    }

    void finish() {
      // The teardown destroys the queue pair, which is the peer's only way into this memory, so
      // unreachable must come after it.
      id.disconnect();
      socket.close();
      teardown.run();
      unreachable.run();
    }
  }
}
