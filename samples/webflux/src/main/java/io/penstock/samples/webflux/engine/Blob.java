package io.penstock.samples.webflux.engine;

import io.penstock.Region;
import io.penstock.samples.webflux.protocol.BlobProtocol.Extent;
import io.penstock.samples.webflux.protocol.BlobProtocol.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** One complete version of a blob. It lives while it has a name or a reader. */
final class Blob {
  private final List<Region> regions;
  private final Layout layout;
  private final Budget budget;
  private final AtomicInteger holders = new AtomicInteger(1);

  /** Takes over the regions, and their share of the budget. */
  Blob(long version, List<Region> regions, Budget budget) {
    List<Extent> extents = new ArrayList<>();
    long size = 0;
    for (Region region : regions) {
      extents.add(new Extent(size, region.size(), region.key()));
      size += region.size();
    }
    this.regions = List.copyOf(regions);
    this.layout = new Layout(version, size, List.copyOf(extents));
    this.budget = budget;
  }

  Layout layout() {
    return layout;
  }

  Blob retain() {
    holders.incrementAndGet();
    return this;
  }

  void release() {
    if (holders.decrementAndGet() == 0) {
      regions.forEach(Region::close);
      budget.giveBack(layout.size());
    }
  }
}
