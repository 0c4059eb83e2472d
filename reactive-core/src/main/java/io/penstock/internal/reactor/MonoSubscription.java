package io.penstock.internal.reactor;

import io.penstock.internal.loop.ProgressLoop;
import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a {@code Mono} whose outcome is decided on the progress thread, and signalled
 * afterwards from a task of its own.
 *
 * @param <T> what it emits
 */
public abstract class MonoSubscription<T> extends LoopSubscription<T> {
  private boolean resolved;
  private @Nullable T value;
  private @Nullable Throwable error;

  protected MonoSubscription(ProgressLoop loop, CoreSubscriber<? super T> subscriber) {
    super(loop, subscriber);
  }

  /** Sets the outcome, unless there is one: an error, else a value, else plain completion. */
  public final void resolve(@Nullable T value, @Nullable Throwable error) {
    if (!resolved) {
      resolved = true;
      this.value = value;
      this.error = error;
      signal();
    }
  }

  @Override
  protected final void drain() {
    T result = value;
    if (!resolved) {
      return;
    }
    if (result == null || error != null) {
      end(error);
    } else if (hasDemand()) {
      value = null;
      emit(result);
      end(null);
    }
  }
}
