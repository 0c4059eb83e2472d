package io.penstock.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.PenstockException;
import io.penstock.internal.testing.FailingHeap;
import io.penstock.internal.testing.FailingHeapLoader;
import io.penstock.internal.testing.ManualLoop;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A node's timers outlive its endpoints. A full heap must not stop them, nor may they keep any. */
class BudgetTimersTest {
  private final List<Object> kept = new ArrayList<>();

  @Test
  @SuppressWarnings("unchecked") // It is that class, from another loader.
  void laterCallsStartAndLapse() throws ReflectiveOperationException {
    Object sweep =
        new FailingHeapLoader().loadClass(Sweep.class.getName()).getConstructor().newInstance();
    assertThat(((Supplier<List<String>>) sweep).get()).isEmpty();
  }

  /** The shared budget reaches a node's totals, and a loop's other timers can reach endpoints. */
  @Test
  void theBudgetDoesNotReachALoopThatStoppedBeforeTheNextTick() {

    WeakReference<Runnable> otherTimer = stopWhileTicking();

    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(10);
    while (!otherTimer.refersTo(null) && System.nanoTime() - deadline < 0) {
      System.gc();
    }
    assertThat(otherTimer.get()).isNull();
  }

  private WeakReference<Runnable> stopWhileTicking() {
    try (ManualLoop manual = new ManualLoop()) {
      SilentHandlers node = new SilentHandlers(manual, manual);
      node.call();
      node.hangUp();
      Collections.addAll(kept, node.memory, node.unknown);

      Runnable other = node::call;
      manual.loop.schedule(TimeUnit.HOURS.toNanos(1), other);
      return new WeakReference<>(other);
    }
  }

  /** Fails each allocation of the timers in turn, and returns the faults. */
  public static final class Sweep implements Supplier<List<String>> {
    @Override
    public List<String> get() {
      List<String> faults = new ArrayList<>();
      for (int passing = 0; ; passing++) {
        try (ManualLoop manual = new ManualLoop();
            ManualLoop spared = new ManualLoop()) {
          manual.recovers = true;
          SilentHandlers node = new SilentHandlers(manual, spared);
          node.call();
          FailingHeap.failAfter(passing, 0, manual.loop::inLoop);
          node.passASecond();
          List<StackTraceElement> stack = FailingHeap.stop();
          if (stack.isEmpty()) {
            assertThat(passing).as("allocations").isGreaterThan(10);
            return faults;
          }

          // The endpoints of the loop that met the error fail, but nothing ends those of another.
          node.passASecond();
          if (!node.started.contains(SilentHandlers.CALLS - 1)) {
            faults.add("another loop's call waits after " + stack.get(1));
          }

          node.hangUp();
          node.call();
          node.passASecond();
          if (node.started.size() < SilentHandlers.CALLS) {
            faults.add("calls wait after " + stack.get(1));
          }
          if (node.budget.lapses.expectsReplies()) {
            faults.add("room is kept after " + stack.get(1));
          }
        }
      }
    }
  }

  /** A node whose handlers never answer: on a new route, and on one of long replies. */
  private static final class SilentHandlers implements MemoryAccount.Holder {
    static final int CALLS = 6;

    final MemoryBudget budget = new MemoryBudget(64 << 20, HeapGuard.JVM);
    final Set<Integer> started = new HashSet<>();
    private final ManualLoop manual;

    /** The loop of the last call on the new route. */
    private final ManualLoop other;

    private final NodeMemory memory = new NodeMemory(budget, 64 << 20);
    private final ReplyHistory unknown = new ReplyHistory();
    private final List<ExpectedReplies> calls = new ArrayList<>();

    SilentHandlers(ManualLoop manual, ManualLoop other) {
      this.manual = manual;
      this.other = other;
    }

    void call() {
      for (int i = 0; i < CALLS; i++) {
        int number = i;
        ManualLoop home = i < CALLS - 1 ? manual : other;
        MemoryAccount account = new MemoryAccount(memory, home.loop, this);
        calls.add(new ExpectedReplies(account, unknown, () -> start(number)));
        home.run(() -> start(number));
      }

      ReplyHistory large = new ReplyHistory();
      large.onReply(1 << 20);
      ExpectedReplies call =
          new ExpectedReplies(new MemoryAccount(memory, manual.loop, this), large, () -> {});
      calls.add(call);
      manual.run(() -> call.expect(1));

      assertThat(started).hasSizeLessThan(CALLS);
      assertThat(budget.lapses.expectsReplies()).isTrue();
    }

    private void start(int number) {
      if (calls.get(number).mayStart()) {
        started.add(number);
      }
    }

    void passASecond() {
      for (int i = 0; i < 8; i++) {
        manual.pass(Duration.ofMillis(125));
        other.runUntilIdle();
      }
    }

    void hangUp() {
      // The last first, so that none is woken to start after it has closed.
      Collections.reverse(calls);
      manual.run(() -> calls.forEach(ExpectedReplies::close));
      calls.clear();
      started.clear();
    }

    @Override
    public void evict(PenstockException cause) {
      throw cause;
    }
  }
}
