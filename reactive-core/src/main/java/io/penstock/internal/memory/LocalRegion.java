package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.reactor.LatestValue;
import io.penstock.internal.reactor.TerminalSignal;
import io.penstock.spi.Registrar;
import io.penstock.spi.os.MemoryFile;
import io.penstock.spi.os.Sizes;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A region of this node, and the peers that are attached to it. Thread-safe. */
public final class LocalRegion extends RegionSlice implements Region {
  /** A peer's hold on a region. */
  public interface Holder {
    /** Asks the peer to let go. Called on any thread. */
    void revoke();
  }

  private final RegionTable table;
  private final long key;
  private final RegionSpec spec;
  private final @Nullable MemoryFile file;
  private final TerminalSignal freed;
  private final AtomicLong writes = new AtomicLong();
  private final LatestValue writeGauge;
  private final Set<Holder> holders = new LinkedHashSet<>();
  private @Nullable Registrar firstDevice;

  LocalRegion(
      RegionTable table,
      ProgressLoop loop,
      RefCountedMemory backing,
      long key,
      RegionSpec spec,
      @Nullable MemoryFile file) {
    super(backing, 0, backing.memory().size(), spec.deviceAtomics());
    this.table = table;
    this.key = key;
    this.spec = spec;
    this.file = file;
    freed = new TerminalSignal(loop);
    writeGauge = new LatestValue(loop, writes::get, 0);
  }

  public RegionSpec spec() {
    return spec;
  }

  public RefCountedMemory backing() {
    return backing;
  }

  /** Returns the descriptor that a peer may map, or -1. */
  public int descriptor() {
    return file == null ? -1 : file.descriptor();
  }

  /** Keeps the memory for a peer, unless the region is closed. */
  public synchronized boolean hold(Holder holder) {
    return backing.retain() && holders.add(holder);
  }

  public void letGo(Holder holder) {
    synchronized (this) {
      holders.remove(holder);
    }
    backing.release();
  }

  /** Ties the region to the first device that asks, and returns whether this is that one. */
  public synchronized boolean tieTo(Registrar device) {
    if (firstDevice == null) {
      firstDevice = device;
    }
    return firstDevice.equals(device);
  }

  public void countWrites(long count) {
    writes.addAndGet(count);
    writeGauge.changed();
  }

  void onFreed() {
    if (file != null) {
      file.close();
    }
    writeGauge.end();
    freed.open(null);
  }

  @Override
  public long key() {
    return key;
  }

  @Override
  public Flux<Long> remoteWrites() {
    return spec.countWrites()
        ? writeGauge.values()
        : Flux.error(
            () ->
                new PenstockException(
                    Reason.UNSUPPORTED,
                    "this region does not count writes; create it with RegionOption.countWrites()"));
  }

  @Override
  public void close() {
    table.revoke(this);
    backing.close();
    List<Holder> attached;
    synchronized (this) {
      attached = List.copyOf(holders);
      holders.clear();
    }
    attached.forEach(Holder::revoke);
  }

  @Override
  public Mono<Void> onClose() {
    return freed.await();
  }

  @Override
  public String toString() {
    return "Region[" + Sizes.format(length) + "]";
  }
}
