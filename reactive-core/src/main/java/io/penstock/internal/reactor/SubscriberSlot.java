package io.penstock.internal.reactor;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The place of a publisher's one subscriber, on a progress thread.
 *
 * @param <S> the subscription
 */
public final class SubscriberSlot<S extends LoopSubscription<?>> {
  private @Nullable S current;

  public SubscriberSlot() {}

  /** Takes the place, or throws if it is taken. The name is the publisher's, for that error. */
  public void claim(S next, Supplier<String> name) {
    // A cancelled subscriber gives its place up from a later task, and its successor need not wait.
    if (current != null && !current.isOver()) {
      throw new PenstockException(
          Reason.ALREADY_SUBSCRIBED,
          name.get() + " has a subscriber; cancel that one first, or share it");
    }
    current = next;
  }

  /** Gives up the place, and returns false if a successor has it already. */
  public boolean release(S leaving) {
    boolean held = current == leaving;
    if (held) {
      current = null;
    }
    return held;
  }

  public @Nullable S get() {
    return current;
  }

  /** Has the subscriber, if there is one, drain soon. */
  public void signal() {
    if (current != null) {
      current.signal();
    }
  }
}
