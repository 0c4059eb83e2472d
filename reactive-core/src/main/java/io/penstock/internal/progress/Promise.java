package io.penstock.internal.progress;

import org.jspecify.annotations.Nullable;
import reactor.core.CoreSubscriber;

/**
 * The subscription of a {@code Mono} whose outcome is settled on the progress thread, and signalled
 * afterwards from a task of its own.
 *
 * @param <T> what it emits
 */
public abstract class Promise<T> extends Outlet<T> {
  private boolean settled;
  private @Nullable T value;
  private @Nullable Throwable error;

  protected Promise(ProgressLoop loop, CoreSubscriber<? super T> subscriber) {
    super(loop, subscriber);
  }

  /** Sets the outcome, unless there is one: an error, else a value, else plain completion. */
  public final void settle(@Nullable T value, @Nullable Throwable error) {
    if (!settled) {
      settled = true;
      this.value = value;
      this.error = error;
      signal();
    }
  }

  @Override
  protected final void drain() {
    T result = value;
    if (!settled) {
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
