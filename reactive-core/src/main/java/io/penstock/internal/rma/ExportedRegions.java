package io.penstock.internal.rma;

import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.memory.LocalRegion;
import io.penstock.internal.memory.Memory;
import io.penstock.internal.memory.RegionTable;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.Link;
import io.penstock.spi.Registrar;
import java.util.HashMap;
import java.util.Map;

/** The regions of this node that one endpoint's peer is attached to, by the peer's handle. */
public final class ExportedRegions {
  private final ProgressLoop loop;
  private final FrameWriter writer;
  private final Link link;
  private final RegionTable regions;
  private final Map<Integer, Hold> holds = new HashMap<>();

  public ExportedRegions(ProgressLoop loop, FrameWriter writer, Link link, RegionTable regions) {
    this.loop = loop;
    this.writer = writer;
    this.link = link;
    this.regions = regions;
  }

  private final class Hold implements LocalRegion.Holder {
    final int handle;
    final LocalRegion region;
    RegionDescriptor export;

    Hold(int handle, LocalRegion region) {
      this.handle = handle;
      this.region = region;
      export = RegionDescriptor.of(region, 0, 0, false);
    }

    @Override
    public void revoke() {
      loop.execute(
          () -> {
            // The peer may have detached meanwhile, and reused the handle for another region.
            if (holds.get(handle) == this) {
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
      ErrorFrame.write(
          writer,
          Frame.REFUSED,
          handle,
          new PenstockException(
              Reason.UNKNOWN_KEY,
              "the peer has no open region with key "
                  + key
                  + "; it was closed, or the key is wrong"));
      return;
    }
    try {
      hold.export = export(hold.region);
    } catch (PenstockException e) {
      hold.region.letGo(hold);
      ErrorFrame.write(
          writer,
          Frame.REFUSED,
          handle,
          new PenstockException(e.reason(), "the peer " + e.getMessage()));
      return;
    }
    holds.put(handle, hold);
    writer.control(Frame.ATTACHED, handle, hold.export.words());
  }

  private RegionDescriptor export(LocalRegion region) {
    Registrar registrar = link.registrar();
    int deviceKey =
        registrar == null || region.size() == 0
            ? 0
            : region.backing().registration(registrar).remoteKey();
    long address = link.limits().maxTransfer() == 0 ? 0 : region.backing().memory().address();
    return RegionDescriptor.of(
        region, address, deviceKey, region.descriptor() >= 0 && link.share(region.descriptor()));
  }

  private Hold find(int handle) {
    Hold hold = holds.get(handle);
    if (hold == null) {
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
