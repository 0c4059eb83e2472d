package io.penstock;

/** An option of {@link Node#allocate}, {@link Node#register} and {@link Node#map}. */
public interface RegionOption {
  /** Asks for this key in place of an unguessable one. It must be unused and not negative. */
  static RegionOption key(long key) {
    return new io.penstock.internal.memory.RegionSpec.Key(key);
  }

  /** Lets peers get, but neither put nor use atomics. The owner may still write. */
  static RegionOption readOnly() {
    return io.penstock.internal.memory.RegionSpec.Flag.READ_ONLY;
  }

  /**
   * Lets {@code cma} peers map the region, so that put and get are a plain copy and atomics the
   * CPU's. For {@link Node#allocate} only; it keeps one file descriptor open.
   */
  static RegionOption shared() {
    return io.penstock.internal.memory.RegionSpec.Flag.SHARED;
  }

  /** Counts remote writes for {@link Region#remoteWrites}. */
  static RegionOption countWrites() {
    return io.penstock.internal.memory.RegionSpec.Flag.COUNT_WRITES;
  }

  /**
   * Has an RDMA card run the atomics even where they are not atomic against the CPU's. The region
   * then refuses atomics that come any other way.
   */
  static RegionOption deviceAtomics() {
    return io.penstock.internal.memory.RegionSpec.Flag.DEVICE_ATOMICS;
  }
}
