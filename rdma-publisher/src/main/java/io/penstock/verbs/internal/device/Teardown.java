package io.penstock.verbs.internal.device;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Frees resources in the reverse order of their creation, also after a half-done set-up. A step is
 * allocated before its resource is made, so that a full heap cannot come between the two.
 */
public final class Teardown {
  private static final class Step {
    final Runnable free;
    @Nullable Step previous;

    Step(Runnable free) {
      this.free = free;
    }
  }

  private @Nullable Step last;
  private int size;

  /** Adds a step. This allocates, so make a native resource after it, or with {@link #open}. */
  public void add(Runnable step) {
    push(new Step(step));
  }

  /** Makes a resource, which is this one's to free unless making it throws. */
  public <T> T open(Supplier<T> make, Consumer<T> free) {
    AtomicReference<T> made = new AtomicReference<>();
    Step step = new Step(() -> free.accept(requireNonNull(made.get())));
    T resource = make.get();
    made.set(resource);
    push(step);
    return resource;
  }

  /** The same for a pointer, which is 0 if nothing was made. */
  public long openPointer(LongSupplier make, LongConsumer free) {
    AtomicLong made = new AtomicLong();
    Step step = new Step(() -> free.accept(made.get()));
    made.set(make.getAsLong());
    if (made.get() != 0) {
      push(step);
    }
    return made.get();
  }

  private void push(Step step) {
    step.previous = last;
    last = step;
    size++;
  }

  /** Runs each step that has not run yet. */
  public void run() {
    runBackTo(0);
  }

  /** Returns a mark for {@link #runBackTo}. */
  public int mark() {
    return size;
  }

  /** Runs the steps that were added after a mark. */
  public void runBackTo(int mark) {
    while (size > mark) {
      Step step = requireNonNull(last);
      last = step.previous;
      size--;
      step.free.run();
    }
  }
}
