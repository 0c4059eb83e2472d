package io.penstock.internal.memory;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RegionOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a list of {@link RegionOption}s asks for. */
public record RegionSpec(
    @Nullable Long key,
    boolean readOnly,
    boolean shared,
    boolean countWrites,
    boolean deviceAtomics) {
  /** A requested key. */
  public record Key(long value) implements RegionOption {}

  /** The options that take no value. */
  public enum Flag implements RegionOption {
    READ_ONLY,
    SHARED,
    COUNT_WRITES,
    DEVICE_ATOMICS
  }

  static RegionSpec of(boolean readOnlyMemory, RegionOption... options) {
    List<RegionOption> all = List.of(options);
    Long key = null;
    for (RegionOption option : all) {
      if (option instanceof Key requested) {
        if (key != null && key != requested.value()) {
          throw new PenstockException(
              Reason.INVALID_ARGUMENT,
              "a region has one key, but both "
                  + key
                  + " and "
                  + requested.value()
                  + " were asked for");
        }
        key = requested.value();
      } else if (!(option instanceof Flag)) {
        throw new PenstockException(
            Reason.INVALID_ARGUMENT,
            "unknown option " + option + "; use RegionOption's static methods");
      }
    }
    if (key != null && key < 0) {
      throw new PenstockException(
          Reason.KEY_REJECTED,
          "key " + key + " is negative; ask for one from 0 to " + Long.MAX_VALUE);
    }
    return new RegionSpec(
        key,
        readOnlyMemory || all.contains(Flag.READ_ONLY),
        all.contains(Flag.SHARED),
        all.contains(Flag.COUNT_WRITES),
        all.contains(Flag.DEVICE_ATOMICS));
  }
}
