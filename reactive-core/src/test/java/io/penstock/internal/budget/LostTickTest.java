package io.penstock.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.PenstockException;
import io.penstock.internal.testing.FailingHeap;
import io.penstock.internal.testing.FailingHeapLoader;
import io.penstock.internal.testing.ManualLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** A node's timers outlive its endpoints, so one full heap must not stop them for good. */
class LostTickTest {
  @Test
  @SuppressWarnings("unchecked") // It is that class, from another loader.
  void laterCallsStartAndLapse() throws ReflectiveOperationException {
    Object sweep =
        new FailingHeapLoader().loadClass(Sweep.class.getName()).getConstructor().newInstance();
    assertThat(((Supplier<List<String>>) sweep).get()).isEmpty();
  }

  /** Fails each allocation of the timers in turn, and returns the faults. */
  public static final class Sweep implements Supplier<List<String>> {
    @Override
    public List<String> get() {
      List<String> faults = new ArrayList<>();
      for (int passing = 0; ; passing++) {
        try (ManualLoop manual = new ManualLoop()) {
          manual.recovers = true;
          SilentHandlers node = new SilentHandlers(manual);
          node.call();
          FailingHeap.failAfter(passing, 0, manual.loop::inLoop);
          node.passASecond();
          List<StackTraceElement> stack = FailingHeap.stop();
          if (stack.isEmpty()) {
            assertThat(passing).as("allocations").isGreaterThan(10);
            return faults;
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
    private final NodeMemory memory = new NodeMemory(budget, 64 << 20);
    private final ReplyHistory unknown = new ReplyHistory();
    private final List<ExpectedReplies> calls = new ArrayList<>();

    SilentHandlers(ManualLoop manual) {
      this.manual = manual;
    }

    void call() {
      manual.run(
          () -> {
            MemoryAccount account = new MemoryAccount(memory, manual.loop, this);
            for (int i = 0; i < CALLS; i++) {
              int number = i;
              calls.add(new ExpectedReplies(account, unknown, () -> start(number)));
              start(number);
            }

            ReplyHistory large = new ReplyHistory();
            large.onReply(1 << 20);
            ExpectedReplies call = new ExpectedReplies(account, large, () -> {});
            calls.add(call);
            call.expect(1);
          });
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
      }
    }

    void hangUp() {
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
