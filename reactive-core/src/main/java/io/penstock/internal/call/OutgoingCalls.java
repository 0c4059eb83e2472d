package io.penstock.internal.call;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * This side's open calls, and their ids. An id is chosen so that its slot is free, so finding a
 * call takes one look.
 */
final class OutgoingCalls {
  private static final int MIN_SLOTS = 16;

  private final int firstId;
  private int nextId;
  private int size;

  /** At most half of them are taken, so that a free one is soon found. */
  private @Nullable OutgoingCall<?, ?>[] slots = new OutgoingCall<?, ?>[MIN_SLOTS];

  /** Creates a table whose ids go up from the first, in steps of two. */
  OutgoingCalls(int firstId) {
    this.firstId = firstId;
    nextId = firstId;
  }

  private int slotOf(int id) {
    return (id >>> 1) & (slots.length - 1);
  }

  /** Adds a call, and returns its id. */
  int add(OutgoingCall<?, ?> call) {
    if (2 * size >= slots.length) {
      grow();
    }
    int id;
    // This also passes over the id of a long call, when ids have wrapped around.
    do {
      id = nextId;
      nextId = id >= Integer.MAX_VALUE - 1 ? firstId : id + 2;
    } while (slots[slotOf(id)] != null);
    slots[slotOf(id)] = call;
    size++;
    return id;
  }

  /** Ids that had different slots still do among twice as many. */
  private void grow() {
    @Nullable OutgoingCall<?, ?>[] old = slots;
    slots = new OutgoingCall<?, ?>[2 * old.length];
    for (OutgoingCall<?, ?> call : old) {
      if (call != null) {
        slots[slotOf(call.id())] = call;
      }
    }
  }

  @Nullable OutgoingCall<?, ?> get(int id) {
    OutgoingCall<?, ?> call = slots[slotOf(id)];
    return call != null && call.id() == id ? call : null;
  }

  /** Removes a call that is here. */
  void remove(int id) {
    slots[slotOf(id)] = null;
    size--;
  }

  int size() {
    return size;
  }

  /**
   * Returns a copy, in no order. Any thread may call this, and one that races a change may miss a
   * call.
   */
  List<OutgoingCall<?, ?>> snapshot() {
    return Arrays.stream(slots).filter(Objects::nonNull).toList();
  }

  /** Gives up the room of a burst that is over. */
  void trim() {
    if (size == 0 && slots.length > MIN_SLOTS) {
      slots = new OutgoingCall<?, ?>[MIN_SLOTS];
    }
  }
}
