package io.penstock.internal.pending;

import io.penstock.internal.loop.ProgressLoop;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Gives unsent values to a context's discard hook, which is user code. On the loop that takes a
 * task, or the end of a {@link #hold}. Elsewhere it happens at once, so that refused values do not
 * pile up.
 */
final class Discarder implements Consumer<Object> {

  private final ProgressLoop loop;
  private final Context hooks;

  /** Set only on the loop, while it subscribes to one operation. */
  private boolean holding;

  private @Nullable Object held;

  Discarder(ProgressLoop loop, Context hooks) {
    this.loop = loop;
    this.hooks = hooks;
  }

  /**
   * Has the loop keep a value that it refuses until {@link #release}. Left to a task, all that one
   * callback sends would pile up. Inside a hook it must be a task: one that sends its value again
   * would recurse for as long as that is refused.
   */
  void hold() {
    holding = !loop.inDiscardHook;
  }

  /** Notes that the thread has left dispatch, and may run user code again. */
  void release() {
    if (!holding) {
      return;
    }
    holding = false;
    Object value = held;
    if (value != null) {
      held = null;
      loop.inDiscardHook = true;
      try {
        Operators.onDiscard(value, hooks);
      } finally {
        loop.inDiscardHook = false;
      }
    }
  }

  @Override
  public void accept(Object value) {
    if (holding) {
      held = value;
    } else if (!loop.inLoop()) {
      Operators.onDiscard(value, hooks);
    } else {
      try {
        discardLater(value);
      } catch (OutOfMemoryError full) {
        // Its operation has ended, so nobody would come back for the value or tell the owner.
        loop.recovery().awaitHeap(full);
        discardLater(value);
      }
    }
  }

  private void discardLater(Object value) {
    loop.execute(() -> Operators.onDiscard(value, hooks));
  }
}
