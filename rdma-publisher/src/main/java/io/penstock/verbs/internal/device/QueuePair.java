package io.penstock.verbs.internal.device;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.EventLoop;
import io.penstock.spi.os.Natives;
import io.penstock.verbs.internal.abi.IbvContext;
import io.penstock.verbs.internal.abi.IbvQp;
import io.penstock.verbs.internal.abi.IbvQpInitAttr;
import io.penstock.verbs.internal.abi.IbvWc;
import io.penstock.verbs.internal.abi.Libraries;
import io.penstock.verbs.internal.abi.RdmaCmId;
import java.lang.ref.Reference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Owns a queue pair, its receive buffers, and one completion queue for both directions. */
public final class QueuePair {
  /** Devices do not state how much they take inline; they refuse to create the queue pair. */
  private static final int[] INLINE_ATTEMPTS = {256, 64, 0};

  /** A card that refuses a send queue this short has another reason than its length. */
  private static final int SHORT_QUEUE = 64;

  private record Granted(int sends, int inlineBytes) {}

  /**
   * What a queue pair holds.
   *
   * @param type {@code IBV_QPT_RC} or {@code IBV_QPT_UD}
   * @param sends the most slots of the send queue; above 64 the device may grant fewer
   * @param pieces the most pieces of one send
   * @param receives how many receive buffers it starts with
   * @param mostReceives how many it can have
   * @param receiveBytes the size of each receive buffer
   */
  public record Shape(
      int type, int sends, int pieces, int receives, int mostReceives, int receiveBytes) {
    /** Creates a shape whose receive buffers stay as they are. */
    public Shape(int type, int sends, int pieces, int receives, int receiveBytes) {
      this(type, sends, pieces, receives, receives, receiveBytes);
    }
  }

  private final Device device;
  private final CallCounter calls = new CallCounter();
  private final CompletionQueue completions;
  private final SendQueue sends;
  private final ReceiveQueue receives;
  private final int number;
  private boolean created;
  private volatile @Nullable String fatalEvent;
  private boolean unanswered;

  /**
   * Creates a queue pair on a connection manager's id, and posts all its receives. Once the
   * teardown has run, the device touches no memory for it.
   *
   * @param wake runs on the loop when there are completions after an arm, or a fatal event
   */
  public QueuePair(
      long cmId,
      ProtectionDomain domain,
      Shape shape,
      EventLoop loop,
      Runnable wake,
      Teardown teardown) {
    device = domain.device();
    // The teardown runs in reverse, and the order matters: the queue pair goes before its
    // completion queue, which cannot be destroyed while in use, and before the buffers that the
    // device writes to. The protection domain goes last.
    teardown.open(domain::retain, ProtectionDomain::release);
    PinnedBuffer buffers =
        PinnedBuffer.allocate(domain, shape.receives() * shape.receiveBytes(), true, teardown);
    // After a failure every request completes, signalled or not, and an overrun is fatal.
    int entries = shape.sends() + shape.mostReceives();
    completions = new CompletionQueue(device, entries, loop, wake, calls, teardown);
    teardown.add(
        () -> {
          if (created) {
            Libraries.cm().rdma_destroy_qp(cmId);
          }
        });
    Granted granted = create(cmId, domain, shape, completions.handle());
    long handle = RdmaCmId.queuePair(cmId);
    number = IbvQp.number(handle);
    Consumer<String> onBroken =
        event -> {
          // Any progress thread may have read the event, so the owner is woken on its own loop.
          fatalEvent = event;
          loop.execute(wake);
        };
    for (long queue : new long[] {handle, completions.handle()}) {
      teardown.open(() -> device.asyncEvents().subscribe(loop, queue, onBroken), Runnable::run);
    }
    IbvContext context = device.context();
    sends =
        new SendQueue(
            context, handle, granted.sends(), shape.pieces(), granted.inlineBytes(), calls);
    receives = new ReceiveQueue(context, handle, buffers, shape, calls);
    receives.post();
  }

  /**
   * Asks for less until the device agrees. Its stated limit is no help: ConnectX counts blocks of
   * 64 bytes against it, of which a request takes several.
   */
  private Granted create(long cmId, ProtectionDomain domain, Shape shape, long cq) {
    int errno = 0;
    for (int sends = shape.sends(); ; sends -= sends / 4) {
      for (int inlineBytes : INLINE_ATTEMPTS) {
        IbvQpInitAttr attributes =
            new IbvQpInitAttr(
                shape.type(), cq, sends, shape.mostReceives(), shape.pieces(), inlineBytes);
        try {
          if (Libraries.cm().rdma_create_qp(cmId, domain.handle(), attributes.address()) == 0) {
            created = true;
            return new Granted(sends, attributes.inlineBytes());
          }
          errno = Natives.errno();
        } finally {
          Reference.reachabilityFence(attributes);
        }
      }
      if (sends <= SHORT_QUEUE) {
        String action = "create a queue pair " + sends + " deep on " + domain.device().name();
        throw LockedMemory.failure(action, "rdma_create_qp", errno);
      }
    }
  }

  public int number() {
    return number;
  }

  public CompletionQueue completions() {
    return completions;
  }

  public SendQueue sends() {
    return sends;
  }

  public ReceiveQueue receives() {
    return receives;
  }

  /** Returns how many calls posted, polled and signalled. Any thread may ask. */
  public long nativeCalls() {
    return calls.get();
  }

  /** Returns the failure that the device reported outside any request, if there was one. */
  public @Nullable PenstockException asyncFailure() {
    String event = fatalEvent;
    return event == null
        ? null
        : new PenstockException(Reason.TRANSPORT_ERROR, device.name() + " reported " + event);
  }

  /** Returns whether a {@link #failure} was the card giving up on a request. */
  public boolean wentUnanswered() {
    return unanswered;
  }

  /** Explains a failed entry of the completion queue's batch. */
  public PenstockException failure(int index) {
    IbvWc batch = completions.batch();
    if (batch.wasFlushed(index)) {
      // A flush only says that the queue pair broke. The cause may wait in an event not yet read.
      device.asyncEvents().drain();
      PenstockException cause = asyncFailure();
      if (cause != null) {
        return cause;
      }
    }
    String text = "a request on " + device.name() + " failed with " + batch.failure(index);
    if (batch.wentUnanswered(index)) {
      unanswered = true;
      return new PenstockException(Reason.PEER_LOST, text + ": the peer no longer answers");
    }
    return batch.wasFlushed(index)
        ? new PenstockException(Reason.PEER_LOST, text + ": the connection has ended")
        : new PenstockException(Reason.TRANSPORT_ERROR, text);
  }
}
