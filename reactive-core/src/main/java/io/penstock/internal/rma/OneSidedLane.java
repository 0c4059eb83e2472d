package io.penstock.internal.rma;

import static java.util.Objects.requireNonNull;

import io.penstock.Kind;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Tier;
import io.penstock.internal.flow.Counters;
import io.penstock.internal.flow.Flow;
import io.penstock.internal.flow.Lane;
import io.penstock.internal.flow.Op;
import io.penstock.internal.flow.Work;
import io.penstock.internal.memory.Cursor;
import io.penstock.internal.memory.Gather;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.transfer.Poster;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.LinkLimits;
import io.penstock.spi.Transfer;
import java.lang.invoke.VarHandle;

/**
 * An endpoint's puts, gets and atomics. Each takes the fastest of three paths, and waits for
 * earlier ones wherever it could otherwise pass them.
 */
public final class OneSidedLane extends Lane {
  /** How much of a mapped region is copied before others get a turn. */
  private static final int MAPPED_SEGMENT = 1 << 20;

  /** The longest copy that is made without work. A whole batch of them is one segment. */
  private static final int MAX_AT_ONCE = 4096;

  private enum Path {
    MAPPED,
    DIRECT,
    RELAYED
  }

  private final FrameWriter writer;
  private final Poster poster;
  private final Attachments attachments;
  private final RelayClient relay;
  private final LinkLimits limits;

  // What has begun and not finished; all of it is on one path.
  private int running;
  private Path runningPath = Path.MAPPED;
  private boolean reading;

  /** How much of the first work is posted. */
  private long posted;

  public OneSidedLane(Flow flow, FrameWriter writer, Poster poster, Attachments attachments) {
    super(flow);
    this.writer = writer;
    this.poster = poster;
    this.attachments = attachments;
    relay = new RelayClient(writer, flow.encoderWindow());
    limits = poster.limits();
  }

  /** Returns this lane, or throws if the operation is invalid. */
  public Lane check(Work work) {
    Op op = work.op();
    if (!(op.remote() instanceof Attachment remote) || remote.table != attachments) {
      throw new PenstockException(
          Reason.INVALID_ARGUMENT,
          "the remote region was not attached on this endpoint; post the operation where it was");
    }
    remote.checkOpen();
    remote.export.check(op.type(), op.offset(), work.data().length());
    if (op.type().isAtomic()
        && remote.export.has(Export.DEVICE_ATOMICS)
        && limits.atomics() == LinkLimits.Atomics.NONE) {
      throw new PenstockException(
          Reason.UNSUPPORTED,
          "a deviceAtomics() region takes atomics only from an RDMA card, and this transport has none; connect over verbs, or drop the option");
    }
    return this;
  }

  /**
   * Copies a few bytes between slices and a mapped region, if nothing is before them. Whatever is
   * wrong with the operation is left for {@link #check} to report.
   */
  public boolean tryAtOnce(Op op) {
    if (!(op.copyTarget() instanceof Attachment remote)
        || remote.mapped == null
        || remote.table != attachments
        || !(op.data() instanceof Gather slices)
        || slices.length() > MAX_AT_ONCE
        || running > 0
        || !isClear()) {
      return false;
    }
    boolean put = op.type() == Op.Type.PUT;
    try {
      flow.lifetime().checkRunning();
      remote.checkOpen();
      remote.export.check(op.type(), op.offset(), slices.length());
      slices.check(!put);
      slices.retain();
    } catch (PenstockException e) {
      return false;
    }
    try {
      VarHandle.releaseFence();
      slices.copy(put, remote.mapped, op.offset());
      VarHandle.acquireFence();
    } finally {
      slices.release();
    }
    count(remote, op.type(), Tier.ZCOPY, slices.length());
    return true;
  }

  private static Attachment remote(Work work) {
    return (Attachment) work.op().remote();
  }

  private Path path(Attachment remote, Op.Type type) {
    if (type.isAtomic()
        && (remote.export.has(Export.DEVICE_ATOMICS)
            || limits.atomics() == LinkLimits.Atomics.GLOBAL)) {
      return Path.DIRECT;
    }
    if (remote.mapped != null) {
      return Path.MAPPED;
    }
    return poster.isDirect() && !type.isAtomic() ? Path.DIRECT : Path.RELAYED;
  }

  private boolean wouldOvertake(Path path, Op.Type type) {
    boolean writesPass = path == Path.RELAYED || limits.writesPassReads();
    return running > 0 && (path != runningPath || (reading && writesPass && !reads(path, type)));
  }

  /** A device runs gets and atomics in their order, but may let a put pass either. */
  private static boolean reads(Path path, Op.Type type) {
    return type == Op.Type.GET || (type.isAtomic() && path == Path.DIRECT);
  }

  @Override
  protected boolean isOneSided() {
    return true;
  }

  @Override
  protected boolean accepts(Work work) {
    Op.Type type = work.op().type();
    Path path = path(remote(work), type);
    return !wouldOvertake(path, type)
        && (path == Path.MAPPED
            || work.data().length() == 0
            || (path == Path.DIRECT ? poster.accepts(work) : relay.accepts(work)));
  }

  @Override
  protected Advance advance(Work work) {
    Attachment remote = remote(work);
    Op.Type type = work.op().type();
    Path path = path(remote, type);
    long length = work.data().length();
    if (!work.isBegun()) {
      if (wouldOvertake(path, type)) {
        return Advance.NO_SLOT;
      }
      prepare(work, path, type, length);
    }
    int step = length == 0 ? 0 : post(work, remote, path, length - posted);
    if (step == 0 && length > 0) {
      return path == Path.RELAYED ? relay.refusal() : Advance.NO_SLOT;
    }
    if (!work.isBegun()) {
      work.begin();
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

  /** Does all that can fail, before the first segment. */
  private void prepare(Work work, Path path, Op.Type type, long length) {
    Cursor data = work.data();
    Gather gather = data.gather();
    if (gather != null) {
      if (path == Path.DIRECT && data.isInPlace()) {
        poster.registerOrStage(data);
      }
      work.tier(path != Path.RELAYED && data.isInPlace() ? Tier.ZCOPY : Tier.BCOPY);
      return;
    }
    work.tier(
        work.isArray() && (length <= limits.maxShort() || type.isAtomic())
            ? Tier.SHORT
            : Tier.BCOPY);
    if (type == Op.Type.GET && data.array().length != length) {
      data.reset(Work.newArray((int) length), (int) length);
    } else if (length == 0) {
      work.materialize(flow.encoderWindow());
    }
  }

  private int post(Work work, Attachment remote, Path path, long remaining) {
    long offset = work.op().offset() + posted;
    return switch (path) {
      case MAPPED ->
          copy(
              work,
              requireNonNull(remote.mapped),
              offset,
              (int) Math.min(remaining, MAPPED_SEGMENT));
      case DIRECT ->
          poster.post(
              work,
              opcode(work.op().type()),
              remote.export.address() + offset,
              remote.export.deviceKey(),
              remaining);
      case RELAYED -> relay.post(work, remote.handle, posted);
    };
  }

  private static Transfer.Opcode opcode(Op.Type type) {
    return switch (type) {
      case PUT -> Transfer.Opcode.PUT;
      case GET -> Transfer.Opcode.GET;
      case FETCH_ADD -> Transfer.Opcode.FETCH_ADD;
      default -> Transfer.Opcode.COMPARE_AND_SWAP;
    };
  }

  private int copy(Work work, Memory mapped, long offset, int length) {
    Op op = work.op();
    if (op.type() == Op.Type.FETCH_ADD) {
      work.result(mapped.fetchAdd(offset, op.operand()));
    } else if (op.type() == Op.Type.COMPARE_AND_SWAP) {
      work.result(mapped.compareAndSwap(offset, op.expected(), op.operand()));
    } else if (op.type() == Op.Type.PUT) {
      // An encoder that throws halfway must not leave half a value in the peer's memory.
      work.materialize(flow.encoderWindow());
      VarHandle.releaseFence();
      work.data().copy(true, mapped, offset, length);
    } else {
      work.data().copy(false, mapped, offset, length);
      VarHandle.acquireFence();
    }
    return length;
  }

  @Override
  protected void onAdmitted(Work work) {
    remote(work).workAdmitted();
  }

  @Override
  protected void onFinished(Work work) {
    Attachment remote = remote(work);
    running -= work.isBegun() ? 1 : 0;
    if (work.error() == null) {
      count(remote, work.op().type(), work.tier(), work.data().length());
    }
    remote.workFinished();
  }

  private void count(Attachment remote, Op.Type type, Tier tier, long length) {
    Kind kind = type == Op.Type.PUT ? Kind.PUT : type == Op.Type.GET ? Kind.GET : Kind.ATOMIC;
    flow.counters().count(Counters.cell(kind, tier), length);
    if (type != Op.Type.GET && remote.export.has(Export.COUNTS_WRITES)) {
      writer.sum(Frame.WROTE, remote.handle, 1);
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
