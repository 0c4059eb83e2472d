package io.penstock.cma;

import static java.util.Objects.requireNonNull;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Status;
import io.penstock.internal.sys.Errno;
import io.penstock.internal.sys.Mapping;
import io.penstock.spi.Link;
import io.penstock.spi.LinkEvents;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Packet;
import io.penstock.spi.Socket;
import io.penstock.spi.Transfer;
import org.jspecify.annotations.Nullable;

/**
 * Packets through shared rings, and transfers by cross-memory attach. The kernel never refuses a
 * transfer, so a window does: of operations until they are reported, and of bytes in each round.
 */
final class CmaLink implements Link {
  static final int MAX_SHORT = 128;
  static final int MAX_TRANSFER = 1 << 20;

  private static final int BYTES_PER_ROUND = 2 << 20;

  /** After this long without a look at the socket, the peer's pid may have become another's. */
  private static final long PID_TRUST_NANOS = 1_000_000;

  private final Mapping mapping;
  private final Rings rings;
  private final Doorbell doorbell;
  private final LinkLimits limits;
  private final int pid;
  private final int window;
  private final Runnable onStart;
  private @Nullable VectorBatch batch;
  private @Nullable LinkEvents events;
  private @Nullable PenstockException failure;
  private boolean writing;
  private int batched;
  private int done;
  private int roundBytes;
  private long pidCheckedNanos = System.nanoTime();

  CmaLink(
      Mapping mapping,
      boolean connector,
      Socket socket,
      int pid,
      @Nullable String denied,
      int window,
      Runnable onStart) {
    this.mapping = mapping;
    this.pid = pid;
    this.window = window;
    this.onStart = onStart;
    rings = new Rings(mapping.view(0, Rings.SIZE), connector);
    doorbell = new Doorbell(socket);
    limits =
        new LinkLimits(
            RingLayout.MAX_PACKET,
            MAX_SHORT,
            MAX_TRANSFER,
            VectorBatch.MAX_VECTORS,
            Integer.MAX_VALUE,
            denied,
            false,
            LinkLimits.Atomics.NONE);
  }

  @Override
  public LinkLimits limits() {
    return limits;
  }

  @Override
  public void start(LinkEvents listener) {
    events = listener;
    onStart.run();
    doorbell.watch(listener::wake);
  }

  @Override
  public boolean claim(int minLength, Packet packet) {
    return rings.claim(minLength, packet);
  }

  @Override
  public void commit(int length) {
    rings.commit(length);
  }

  @Override
  public boolean canPost() {
    return batched + done < window && roundBytes < BYTES_PER_ROUND;
  }

  @Override
  public Status post(Transfer transfer) {
    if (!canPost()) {
      return Status.NO_RESOURCE;
    }
    if (batch == null) {
      batch = new VectorBatch(pid, VectorBatch.MAX_VECTORS);
    }
    boolean put = transfer.opcode() == Transfer.Opcode.PUT;
    if (put != writing || !batch.hasRoom(transfer.pieces())) {
      runBatch();
      writing = put;
    }
    for (int i = 0; i < transfer.pieces(); i++) {
      batch.addLocal(transfer.address(i), transfer.length(i));
    }
    batch.addRemote(transfer.remoteAddress(), transfer.length());
    batched++;
    roundBytes += transfer.length();
    return Status.IN_PROGRESS;
  }

  private void runBatch() {
    if (batched == 0 || batch == null) {
      return;
    }
    long now = System.nanoTime();
    if (now - pidCheckedNanos > PID_TRUST_NANOS) {
      pidCheckedNanos = now;
      doorbell.catchUp();
    }
    if (failure != null || doorbell.end() != null) {
      batch.clear();
    } else {
      int errno = batch.run(writing);
      if (errno == 0) {
        done += batched;
      } else {
        failure = explain(errno);
      }
    }
    batched = 0;
  }

  private PenstockException explain(int errno) {
    String call = Errno.describe(VectorBatch.callName(writing), errno);
    return errno == Errno.ESRCH
        ? new PenstockException(Reason.PEER_LOST, "the peer has died: " + call)
        : new PenstockException(
            Reason.TRANSPORT_ERROR,
            call
                + "; a registered buffer may have been freed before its region's onClose(), or a policy has changed");
  }

  @Override
  public void flush() {
    if (rings.mustRing()) {
      doorbell.ring(-1);
    }
    runBatch();
  }

  @Override
  public int poll() {
    LinkEvents listener = requireNonNull(events);
    int completed = done;
    if (completed > 0) {
      done = 0;
      roundBytes = 0;
      listener.onCompleted(completed);
    }
    int work = completed + rings.poll(listener);
    PenstockException end = end();
    if (end != null) {
      // A dead peer has left one ringful at most, and a living one must not hold the end back.
      for (int i = 0; i < RingReader.POLLS_PER_RING; i++) {
        rings.poll(listener);
      }
      listener.onCompleted(done);
      listener.onClosed(end);
    }
    return work;
  }

  private @Nullable PenstockException end() {
    return failure != null ? failure : doorbell.end();
  }

  @Override
  public boolean arm() {
    return done == 0 && end() == null && rings.arm();
  }

  @Override
  public boolean share(int descriptor) {
    return doorbell.ring(descriptor);
  }

  @Override
  public int takeShared() {
    return doorbell.takeDescriptor();
  }

  @Override
  public long nativeCalls() {
    VectorBatch used = batch;
    return doorbell.calls() + (used == null ? 0 : used.calls());
  }

  @Override
  public void close(Runnable unreachable) {
    mapping.unmap();
    doorbell.close(unreachable);
  }
}
