package io.penstock.internal.context;

import io.penstock.internal.wire.Frame;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One direction's lanes, by message id. It has room only up to the highest id in use, since most
 * endpoints use none. The loop adds to it; any thread may read it, and may miss the latest.
 *
 * @param <L> a lane
 */
public final class LanesById<L> {
  private @Nullable L[] lanes;

  /** Creates a table from an empty array of its type. */
  public LanesById(@Nullable L[] none) {
    lanes = none;
  }

  /** Returns an id's lane, if it has one, or throws if that is no id. */
  public @Nullable L get(int id) {
    @Nullable L[] known = lanes;
    return Frame.checkId(id) < known.length ? known[id] : null;
  }

  public void put(int id, L lane) {
    if (id >= lanes.length) {
      lanes = Arrays.copyOf(lanes, id + 1);
    }
    lanes[id] = lane;
  }

  public Stream<L> stream() {
    return Arrays.stream(lanes).filter(Objects::nonNull);
  }
}
