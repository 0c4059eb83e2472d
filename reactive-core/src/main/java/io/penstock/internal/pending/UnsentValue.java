package io.penstock.internal.pending;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Discards the value of an operation that the progress thread itself subscribes to. One that is
 * refused at once goes to the hook before {@code subscribe} returns. Left to a task, all that one
 * callback sends would pile up.
 */
final class UnsentValue implements Consumer<Object> {
  private final Consumer<Object> later;
  private final Context hooks;

  private boolean subscribed;
  private @Nullable Object refused;

  UnsentValue(Consumer<Object> later, Context hooks) {
    this.later = later;
    this.hooks = hooks;
  }

  @Override
  public void accept(Object value) {
    if (subscribed) {
      later.accept(value);
    } else {
      refused = value;
    }
  }

  /** Notes that the thread has left dispatch, and may run user code again. */
  void onSubscribed() {
    Object value = refused;
    subscribed = true;
    refused = null;
    if (value != null) {
      Operators.onDiscard(value, hooks);
    }
  }
}
