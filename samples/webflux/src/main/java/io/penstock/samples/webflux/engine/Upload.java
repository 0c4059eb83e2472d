package io.penstock.samples.webflux.engine;

import static io.penstock.samples.webflux.protocol.BlobProtocol.UNKNOWN_LENGTH;

import io.penstock.Node;
import io.penstock.PenstockException;
import io.penstock.Region;
import io.penstock.samples.webflux.protocol.BlobProtocol.Entry;
import io.penstock.samples.webflux.protocol.BlobProtocol.Extent;
import io.penstock.samples.webflux.protocol.Precondition;
import io.penstock.samples.webflux.protocol.Refusal;
import java.util.ArrayList;
import java.util.List;

/**
 * The memory of a blob that is being written, under the store's lock. It grows a region at a time,
 * so the length need not be known, and no step keeps the progress thread long.
 */
final class Upload {
  private static final long MIN_EXTENT_BYTES = 64 << 10;
  private static final long MAX_EXTENT_BYTES = 8 << 20;

  private final long id;
  private final Entry announced;
  private final Precondition precondition;
  private final long maxSize;
  private final Node node;
  private final Budget budget;
  private final List<Region> regions = new ArrayList<>();
  private long reserved;
  private long allocated;

  /** Reserves an announced length at once, so that a refusal comes before the first byte. */
  Upload(
      long id, Entry announced, Precondition precondition, long maxSize, Node node, Budget budget) {
    this.id = id;
    this.announced = announced;
    this.precondition = precondition;
    this.maxSize = maxSize;
    this.node = node;
    this.budget = budget;
    if (announced.size() > maxSize) {
      throw tooLarge();
    }
    if (announced.size() > 0) {
      reserved = budget.take(announced.size(), announced.size());
    }
  }

  long id() {
    return id;
  }

  String name() {
    return announced.name();
  }

  Precondition precondition() {
    return precondition;
  }

  Extent grow() {
    if (allocated == reserved) {
      reserveMore();
    }
    Region region = allocate(Math.min(reserved - allocated, MAX_EXTENT_BYTES));
    regions.add(region);
    Extent extent = new Extent(allocated, region.size(), region.key());
    allocated += region.size();
    return extent;
  }

  private void reserveMore() {
    if (announced.size() != UNKNOWN_LENGTH) {
      throw Refusal.WRONG_LENGTH.because("the body exceeds its " + announced.size() + " bytes");
    }
    if (allocated == maxSize) {
      throw tooLarge();
    }
    long doubling = Math.min(Math.max(allocated, MIN_EXTENT_BYTES), MAX_EXTENT_BYTES);
    reserved += budget.take(1, Math.min(doubling, maxSize - allocated));
  }

  /** Hands the first {@code size} bytes over to a blob. {@link #close} frees the rest. */
  Blob finish(long size) {
    long spare = allocated - size;
    long lastSize = regions.isEmpty() ? 0 : regions.get(regions.size() - 1).size();
    boolean endsInLastRegion = spare == 0 || (spare > 0 && spare < lastSize);
    if (!endsInLastRegion || (announced.size() != UNKNOWN_LENGTH && size != announced.size())) {
      throw Refusal.WRONG_LENGTH.because("the body ended unexpectedly after " + size + " bytes");
    }
    if (spare > 0) {
      shrinkLastRegion(lastSize - spare);
    }
    Blob blob = new Blob(id, regions, budget);
    regions.clear();
    reserved -= size;
    return blob;
  }

  private void shrinkLastRegion(long size) {
    Region exact = allocate(size);
    try (Region roomy = regions.set(regions.size() - 1, exact)) {
      exact.put(0, roomy.slice(0, size).asByteBuffer());
    }
  }

  void close() {
    regions.forEach(Region::close);
    regions.clear();
    budget.giveBack(reserved);
    reserved = 0;
  }

  private Region allocate(long size) {
    try {
      return node.allocate(size);
    } catch (PenstockException e) {
      boolean noMemory = e.reason() == PenstockException.Reason.OUT_OF_RESOURCES;
      throw noMemory ? Refusal.STORE_FULL.because(e.getMessage()) : e;
    }
  }

  private PenstockException tooLarge() {
    return Refusal.TOO_LARGE.because(
        "a blob may have at most " + maxSize + " bytes; penstock.blobs.max-size sets the limit");
  }
}
