package io.penstock.internal.rma;

import static java.util.Objects.requireNonNull;

import io.penstock.Kind;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.context.TrafficCounters;
import io.penstock.internal.memory.DataCursor;
import io.penstock.internal.memory.HeapArrays;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.memory.PendingRegistration;
import io.penstock.internal.memory.SliceList;
import io.penstock.internal.operation.DefaultOperation;
import io.penstock.internal.pending.InFlightOperation;
import io.penstock.internal.pending.Router;
import io.penstock.internal.pending.SendLane;
import io.penstock.internal.pending.Sender;
import io.penstock.internal.transfer.TransferQueue;
import io.penstock.internal.wire.Frame;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Transfer;
import io.penstock.spi.os.Words;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's puts, gets and atomics. Each takes the fastest of three paths, and waits for
 * earlier ones wherever it could otherwise pass them.
 */
public final class OneSidedLane extends SendLane implements Router {
  /** How much of a mapped region is copied before others get a turn. */
  private static final int MAPPED_SEGMENT = 1 << 20;

  /** The longest copy that is made without work. A whole batch of them is one segment. */
  private static final int MAX_AT_ONCE = 4096;

  private enum Path {
    MAPPED,
    TRANSFER,
    RELAYED
  }

  private final EndpointContext context;
  private final TransferQueue transfers;

  private final RelayClient relay;
  private final LinkLimits limits;

  // What has begun and not finished; all of it is on one path.
  private int running;
  private Path runningPath = Path.MAPPED;
  private boolean reading;

  /** How much of the first operation is posted. */
  private long posted;

  // The operation that waits for its slices to be registered, and what it waits for.
  private @Nullable InFlightOperation awaiting;
  private @Nullable PendingRegistration awaited;

  public OneSidedLane(Sender sender, TransferQueue transfers) {
    super(sender.scheduler);
    this.transfers = transfers;
    context = sender.context;
    relay = new RelayClient(context.writer, context.encoders);
    limits = transfers.limits();
  }

  @Override
  public SendLane route(InFlightOperation op) {
    DefaultOperation description = op.description();
    if (!(description.remote() instanceof DefaultRemoteRegion remote)
        || remote.table.lane != this) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "the remote region was not attached on this endpoint; post the operation where it was");
    }
    remote.checkOpen();
    remote.descriptor.check(description.type(), description.offset(), op.data().length());
    if (description.isAcquire()) {
      remote.descriptor.checkWord(description.offset(), false);
    }
    if (description.type().isAtomic()
        && remote.descriptor.has(RegionDescriptor.DEVICE_ATOMICS)
        && limits.atomics() == LinkLimits.Atomics.NONE) {
      throw new PenstockException(
          Reason.UNSUPPORTED,
          "a deviceAtomics() region takes atomics only from an RDMA card, and this transport has none; connect over verbs, or drop the option");
    }
    return this;
  }

  /**
   * Copies a few bytes between slices and a mapped region, if nothing is before them. Whatever is
   * wrong with the operation is left for {@link #route} to report.
   */
  @Override
  public boolean tryAtOnce(DefaultOperation description) {
    if (!(description.copyTarget() instanceof DefaultRemoteRegion remote)
        || remote.mapped == null
        || remote.table.lane != this
        || !(description.data() instanceof SliceList slices)
        || slices.length() > MAX_AT_ONCE
        || running > 0
        || !isClear()) {
      return false;
    }
    boolean put = description.type() == Operation.Type.PUT;
    try {
      context.lifecycle.checkRunning();
      remote.checkOpen();
      remote.descriptor.check(description.type(), description.offset(), slices.length());
      slices.check(!put);
      slices.retain();
    } catch (PenstockException e) {
      return false;
    }
    try {
      VarHandle.releaseFence();
      slices.copy(put, remote.mapped, description.offset());
      VarHandle.acquireFence();
    } catch (RuntimeException e) {
      return false;
    } finally {
      // This atomic update is also the full fence that must follow a put.
      slices.release();
    }
    count(remote, description.type(), Tier.ZCOPY, slices.length());
    return true;
  }

  private static DefaultRemoteRegion remote(InFlightOperation op) {
    return (DefaultRemoteRegion) op.description().remote();
  }

  private Path path(InFlightOperation op) {
    DefaultRemoteRegion remote = remote(op);
    Operation.Type type = op.description().type();
    if (remote.descriptor.has(RegionDescriptor.RELAYED)) {
      return Path.RELAYED;
    }
    if (type.isAtomic()
        && (remote.descriptor.has(RegionDescriptor.DEVICE_ATOMICS)
            || limits.atomics() == LinkLimits.Atomics.GLOBAL)) {
      return Path.TRANSFER;
    }
    if (remote.mapped != null) {
      return Path.MAPPED;
    }
    // A card reads an aligned word in one step, and the kernel's copy need not.
    boolean atomic =
        type.isAtomic() || (op.description().isAcquire() && transfers.registrar() == null);
    return transfers.hasTransfers() && !atomic ? Path.TRANSFER : Path.RELAYED;
  }

  private boolean wouldOvertake(Path path, Operation.Type type) {
    boolean writesPass = path == Path.RELAYED || limits.writesPassReads();
    return running > 0 && (path != runningPath || (reading && writesPass && !reads(path, type)));
  }

  /** A link runs gets and atomics in their order, but may let a put pass either. */
  private static boolean reads(Path path, Operation.Type type) {
    return type == Operation.Type.GET || (type.isAtomic() && path == Path.TRANSFER);
  }

  @Override
  protected boolean isOneSided() {
    return true;
  }

  @Override
  protected boolean accepts(InFlightOperation op) {
    Operation.Type type = op.description().type();
    Path path = path(op);
    return !wouldOvertake(path, type)
        && (path == Path.MAPPED
            || op.data().length() == 0
            || (path == Path.TRANSFER ? transfers.accepts(op) : relay.accepts(op)));
  }

  @Override
  protected Advance advance(InFlightOperation op) {
    DefaultRemoteRegion remote = remote(op);
    Operation.Type type = op.description().type();
    Path path = path(op);
    long length = op.data().length();
    if (!op.isBegun()) {
      if (wouldOvertake(path, type)) {
        return Advance.NO_SLOT;
      }
      InFlightOperation.Reader reader = op.reader();
      if (reader != null
          && path == Path.MAPPED
          && length > 0
          && requireNonNull(remote.mapped).contiguous(op.description().offset(), length)
              == length) {
        return readInPlace(op, reader, remote.mapped);
      }
      if (path == Path.TRANSFER && op.data().isInPlace() && !register(op)) {
        return Advance.BLOCKED;
      }
      prepare(op, path, type, length);
    }
    int step = length == 0 ? 0 : post(op, remote, path, length - posted);
    if (step == 0 && length > 0) {
      return path == Path.RELAYED ? relay.refusal() : Advance.NO_SLOT;
    }
    if (!op.isBegun()) {
      op.begin();
      reading = (reading && running > 0) || reads(path, type);
      runningPath = path;
      running++;
    }
    posted += step;
    if (posted < length) {
      return Advance.MORE;
    }
    posted = 0;
    return Advance.DONE;
  }

  private Advance readInPlace(
      InFlightOperation op, InFlightOperation.Reader reader, Memory mapped) {
    if (!reader.mayRead()) {
      context.loop.execute(this::resume);
      return Advance.BLOCKED;
    }
    long offset = op.description().offset();
    op.tier(Tier.ZCOPY);
    reader.read(mapped.chunk(offset), mapped.index(offset), (int) op.data().length());
    VarHandle.acquireFence();
    return Advance.DONE;
  }

  /**
   * Returns whether an operation's slices are ready for the link. If not, it resumes the lane
   * later.
   */
  private boolean register(InFlightOperation op) {
    if (awaited != null) {
      if (!awaited.isDone()) {
        return false;
      }
      PenstockException failure = awaited.failure();
      if (failure != null && failure.reason() != Reason.UNSUPPORTED) {
        // Others may be waiting for the same registration, and each needs an error of its own.
        throw new PenstockException(failure.reason(), failure.getMessage());
      }
    }
    awaited = transfers.registerOrStage(op.data());
    if (awaited == null) {
      awaiting = null;
      return true;
    }
    awaiting = op;
    awaited.whenDone(context.loop, this::resume);
    return false;
  }

  @Override
  protected void onWithdrawn(InFlightOperation op) {
    if (op.isBegun()) {
      posted = 0;
    }
    if (op == awaiting) {
      awaiting = null;
      awaited = null;
    }
  }

  /** Does all else that can fail, before the first segment. */
  private void prepare(InFlightOperation op, Path path, Operation.Type type, long length) {
    if (remote(op).descriptor.has(RegionDescriptor.FILE)) {
      op.data().expectFault();
    }
    DataCursor data = op.data();
    SliceList gather = data.gather();
    if (gather != null) {
      op.tier(path != Path.RELAYED && data.isInPlace() ? Tier.ZCOPY : Tier.BCOPY);
      return;
    }
    op.tier(
        op.data().isArray() && (length <= limits.maxShort() || type.isAtomic())
            ? Tier.SHORT
            : Tier.BCOPY);
    if (type == Operation.Type.GET && data.array().length != length) {
      data.reset(HeapArrays.allocate((int) length), (int) length);
    } else if (length == 0) {
      op.data().materialize(context.encoders);
    }
  }

  private int post(InFlightOperation op, DefaultRemoteRegion remote, Path path, long remaining) {
    long offset = op.description().offset() + posted;
    return switch (path) {
      case MAPPED ->
          copy(
              op, requireNonNull(remote.mapped), offset, (int) Math.min(remaining, MAPPED_SEGMENT));
      case TRANSFER ->
          transfers.post(
              op,
              opcode(op.description().type()),
              remote.descriptor.address() + offset,
              remote.descriptor.deviceKey(),
              remaining);
      case RELAYED -> relay.post(op, remote.handle, posted);
    };
  }

  private static Transfer.Opcode opcode(Operation.Type type) {
    return switch (type) {
      case PUT -> Transfer.Opcode.PUT;
      case GET -> Transfer.Opcode.GET;
      case FETCH_ADD -> Transfer.Opcode.FETCH_ADD;
      default -> Transfer.Opcode.COMPARE_AND_SWAP;
    };
  }

  private int copy(InFlightOperation op, Memory mapped, long offset, int length) {
    DefaultOperation description = op.description();
    if (description.type() == Operation.Type.FETCH_ADD) {
      op.result(mapped.fetchAdd(offset, description.operand()));
    } else if (description.type() == Operation.Type.COMPARE_AND_SWAP) {
      op.result(mapped.compareAndSwap(offset, description.expected(), description.operand()));
    } else if (description.type() == Operation.Type.PUT) {
      // An encoder that throws halfway must not leave half a value in the peer's memory.
      op.data().materialize(context.encoders);
      VarHandle.releaseFence();
      op.data().copy(true, mapped, offset, length);
      // Without this, a load that follows the completion could pass the stores.
      VarHandle.fullFence();
    } else if (description.isAcquire()) {
      Words.putLong(op.data().array(), 0, mapped.getAcquire(offset));
    } else {
      op.data().copy(false, mapped, offset, length);
      VarHandle.acquireFence();
    }
    return length;
  }

  @Override
  protected void onAdmitted(InFlightOperation op) {
    remote(op).operationAdmitted();
  }

  @Override
  protected void onFinished(InFlightOperation op) {
    DefaultRemoteRegion remote = remote(op);
    running -= op.isBegun() ? 1 : 0;
    if (op.error() == null) {
      count(remote, op.description().type(), op.tier(), op.data().length());
    }
    remote.operationFinished();
  }

  private void count(DefaultRemoteRegion remote, Operation.Type type, Tier tier, long length) {
    Kind kind =
        type == Operation.Type.PUT ? Kind.PUT : type == Operation.Type.GET ? Kind.GET : Kind.ATOMIC;
    context.counters.count(TrafficCounters.cell(kind, tier), length);
    if (type != Operation.Type.GET && remote.descriptor.has(RegionDescriptor.COUNTS_WRITES)) {
      context.writer.sum(Frame.WROTE, remote.handle, 1);
    }
  }

  /** Handles an answer to a relayed request. */
  public void onFrame(Frame frame) {
    relay.onFrame(frame);
  }

  /** Fails the relayed requests of an endpoint that has ended. */
  public void failAll(PenstockException cause) {
    relay.failAll(cause);
  }
}
