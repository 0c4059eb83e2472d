package io.penstock.test.harness;

import static io.penstock.test.harness.Scale.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;

/** The size of a process after a full collection, in bytes and counts. */
public record Footprint(long heap, long resident, int descriptors, int mappings, int threads)
    implements Serializable {

  public static Footprint now() {
    return new Footprint(
        Resources.liveHeap(),
        Resources.resident(),
        Resources.descriptors().size(),
        Resources.mappings().size(),
        Resources.ownThreads());
  }

  /** Fails if this exceeds an earlier one by more than compiled code and caches explain. */
  public void assertFlatSince(Footprint before) {
    String change = before + " became " + this;
    assertThat(heap - before.heap).as("heap: %s", change).isLessThan(2 * MIB);
    assertThat(resident - before.resident).as("resident: %s", change).isLessThan(48 * MIB);
    assertThat(descriptors).as("descriptors: %s", change).isLessThanOrEqualTo(before.descriptors);
    assertThat(mappings - before.mappings).as("mappings: %s", change).isLessThan(64);
    assertThat(threads - before.threads).as("threads: %s", change).isLessThan(4);
  }
}
