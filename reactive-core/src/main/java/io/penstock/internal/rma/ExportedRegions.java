package io.penstock.internal.rma;

import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.context.EndpointContext;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.LocalRegion;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.memory.PendingRegistration;
import io.penstock.internal.memory.RegionTable;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.Link;
import io.penstock.spi.Registrar;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The regions of this node that one endpoint's peer is attached to, by the peer's handle. */
public final class ExportedRegions {
  private final ProgressLoop loop;
  private final FrameWriter writer;
  private final Link link;
  private final RegionTable regions;
  private final Map<Integer, Hold> holds = new HashMap<>();

  public ExportedRegions(EndpointContext context, RegionTable regions) {
    loop = context.loop;
    writer = context.writer;
    link = context.link;
    this.regions = regions;
  }

  private final class Hold implements LocalRegion.Holder {
    final int handle;
    final LocalRegion region;

    RegionDescriptor export;

    /** Whether the peer has been told that it is attached. */
    boolean answered;

    boolean revoked;

    Hold(int handle, LocalRegion region) {
      this.handle = handle;
      this.region = region;
      export = RegionDescriptor.of(region, 0, 0, false);
    }

    @Override
    public void revoke() {
      loop.execute(
          () -> {
            revoked = true;
            // The peer may have detached meanwhile, and reused the handle for another region.
            if (answered && holds.get(handle) == this) {
              writer.control(Frame.REVOKE, handle);
            }
          });
    }
  }

  /** Handles {@link Frame#ATTACH}, {@link Frame#DETACH} and {@link Frame#WROTE}. */
  public void onFrame(Frame frame) {
    if (frame.type() == Frame.ATTACH) {
      attach(frame.lane(), frame.value());
      return;
    }
    Hold hold = find(frame.lane());
    if (frame.type() == Frame.DETACH) {
      holds.remove(frame.lane());
      hold.region.letGo(hold);
    } else if (hold.export.has(RegionDescriptor.COUNTS_WRITES)
        && !hold.export.has(RegionDescriptor.READ_ONLY)) {
      hold.region.countWrites(frame.amount(1L << 48, "a count of writes"));
    } else {
      throw Frame.violation("a count of writes to a region that has none");
    }
  }

  private void attach(int handle, long key) {
    if (holds.size() >= RemoteRegions.MAX_OPEN || holds.containsKey(handle)) {
      throw Frame.violation("too many attaches, or one handle twice");
    }
    LocalRegion region = regions.find(key);
    Hold hold = region == null ? null : new Hold(handle, region);
    if (hold == null || !hold.region.hold(hold)) {
      ErrorFrame.write(writer, Frame.REFUSED, handle, unknown(key));
      return;
    }
    holds.put(handle, hold);
    register(hold);
  }

  private static PenstockException unknown(long key) {
    return new PenstockException(
        Reason.UNKNOWN_KEY,
        "the peer has no open region with key " + key + "; it was closed, or the key is wrong");
  }

  /** Answers once the link's device, if it has one, knows the region. */
  private void register(Hold hold) {
    Registrar registrar = link.registrar();
    // Before the registration, which would open the region on a device that must not reach it.
    if (registrar != null && hold.region.spec().deviceAtomics() && !hold.region.tieTo(registrar)) {
      refuse(
          hold,
          new PenstockException(
              Reason.UNSUPPORTED,
              "the peer has tied this deviceAtomics() region to another of its RDMA devices, and atomics hold within one device only; give it rdmaDevice(..), so that all connections use the same one"));
      return;
    }
    PendingRegistration pending;
    try {
      pending =
          registrar == null || hold.region.size() == 0
              ? null
              : hold.region.backing().export(registrar);
    } catch (PenstockException e) {
      answer(hold, e);
      return;
    }
    if (pending == null) {
      answer(hold, null);
      return;
    }
    pending.whenDone(
        loop,
        () -> {
          // The endpoint may have ended meanwhile.
          if (holds.get(hold.handle) == hold) {
            answer(hold, pending.failure());
          }
        });
  }

  private void answer(Hold hold, @Nullable PenstockException unregistered) {
    if (hold.revoked) {
      refuse(hold, unknown(hold.region.key()));
      return;
    }
    try {
      hold.export = unregistered == null ? export(hold.region) : relay(hold, unregistered);
    } catch (PenstockException e) {
      refuse(hold, new PenstockException(e.reason(), "the peer " + e.getMessage()));
      return;
    }
    hold.answered = true;
    writer.control(Frame.ATTACHED, hold.handle, hold.export.words());
  }

  private void refuse(Hold hold, PenstockException cause) {
    holds.remove(hold.handle);
    hold.region.letGo(hold);
    ErrorFrame.write(writer, Frame.REFUSED, hold.handle, cause);
  }

  /**
   * Describes a region that could not be registered, or throws the cause if relaying is no cure.
   */
  private RegionDescriptor relay(Hold hold, PenstockException cause) {
    if (cause.reason() != Reason.UNSUPPORTED || hold.region.spec().deviceAtomics()) {
      throw cause;
    }
    regions.noteRelayed(cause.getMessage());
    return hold.export.relayed();
  }

  private RegionDescriptor export(LocalRegion region) {
    Registrar registrar = link.registrar();

    int deviceKey =
        registrar == null || region.size() == 0 ? 0 : region.backing().remoteKey(registrar);
    long address = link.limits().maxTransfer() == 0 ? 0 : region.backing().memory().address();
    return RegionDescriptor.of(
        region, address, deviceKey, region.descriptor() >= 0 && link.share(region.descriptor()));
  }

  private Hold find(int handle) {
    Hold hold = holds.get(handle);
    if (hold == null || !hold.answered) {
      throw Frame.violation("an access to a region that it is not attached to");
    }
    return hold;
  }

  /** Returns the memory for a relayed access, which the peer should have checked as this does. */
  Memory access(int handle, Operation.Type type, long offset, long length) {
    Hold hold = find(handle);
    try {
      hold.export.check(type, offset, length);
    } catch (PenstockException e) {
      throw Frame.violation("an invalid access (" + e.getMessage() + ")");
    }
    if (type.isAtomic() && hold.export.has(RegionDescriptor.DEVICE_ATOMICS)) {
      throw Frame.violation("a relayed atomic for a deviceAtomics() region");
    }
    return hold.region.backing().memory();
  }

  /** Lets go of all regions, once the peer can no longer reach them. */
  public void releaseAll() {
    holds.values().forEach(hold -> hold.region.letGo(hold));
    holds.clear();
  }
}
