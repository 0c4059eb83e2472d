package io.penstock.internal.call;

import io.penstock.spi.os.Entropy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Open calls by stream id, in one array with linear probing, so that adding one allocates nothing.
 */
final class CallMap {
  private static final int MIN_SLOTS = 16;

  /** Spreads consecutive numbers so evenly that this side's ids hardly ever collide. */
  private static final int GOLDEN_RATIO = 0x9E3779B9;

  /** Random and odd, so that the peer cannot choose ids that collide. */
  private final int multiplier = (int) Entropy.nextLong() | 1;

  private final int ownParity;

  private @Nullable OpenCall[] calls = new OpenCall[MIN_SLOTS];

  /** The id in each slot, or 0, which is no stream's. */
  private int[] ids = new int[MIN_SLOTS];

  private int size;

  CallMap(int ownId) {
    ownParity = ownId & 1;
  }

  private int home(int id) {
    int key = id >>> 1;
    if ((id & 1) != ownParity) {
      key *= multiplier;
      key ^= key >>> 15;
    }
    return (key * GOLDEN_RATIO) >>> Integer.numberOfLeadingZeros(ids.length - 1);
  }

  /** Returns the slot that has this id, or the free one that would. */
  private int find(int id) {
    int slot = home(id);
    while (ids[slot] != id && ids[slot] != 0) {
      slot = (slot + 1) & (ids.length - 1);
    }
    return slot;
  }

  @Nullable OpenCall get(int id) {
    return size == 0 ? null : calls[find(id)];
  }

  /** Adds a call, or replaces the one with its id. */
  void put(int id, OpenCall call) {
    if (4 * size >= ids.length) {
      resize(2 * ids.length);
    }
    int slot = find(id);
    size += ids[slot] == 0 ? 1 : 0;
    ids[slot] = id;
    calls[slot] = call;
  }

  void remove(int id) {
    int hole = find(id);
    if (ids[hole] == 0) {
      return;
    }
    size--;
    int mask = ids.length - 1;
    // Each later entry of the cluster moves into the hole, unless that would put it before its
    // home.
    for (int slot = (hole + 1) & mask; ids[slot] != 0; slot = (slot + 1) & mask) {
      if (((slot - home(ids[slot])) & mask) >= ((slot - hole) & mask)) {
        ids[hole] = ids[slot];
        calls[hole] = calls[slot];
        hole = slot;
      }
    }
    ids[hole] = 0;
    calls[hole] = null;
  }

  /**
   * Returns a copy, in no order. Any thread may call this, and one that races a change may miss a
   * call.
   */
  List<OpenCall> snapshot() {
    return Arrays.stream(calls).filter(Objects::nonNull).distinct().toList();
  }

  /** Returns a copy, by id. */
  List<OpenCall> values() {
    return Arrays.stream(calls)
        .filter(Objects::nonNull)
        .sorted(Comparator.comparingInt(OpenCall::id))
        .toList();
  }

  void clear() {
    size = 0;
    calls = new OpenCall[MIN_SLOTS];
    ids = new int[MIN_SLOTS];
  }

  /** Gives up the room of a burst that is over. */
  void trim() {
    if (size == 0 && ids.length > MIN_SLOTS) {
      clear();
    }
  }

  private void resize(int slots) {
    @Nullable OpenCall[] old = calls;
    calls = new OpenCall[slots];
    ids = new int[slots];
    for (OpenCall call : old) {
      if (call != null) {
        int slot = find(call.id());
        ids[slot] = call.id();
        calls[slot] = call;
      }
    }
  }
}
