package io.penstock.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.internal.node.NodeBuilder;
import io.penstock.internal.testing.ManualLoop;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a budget is shared out, to the byte. */
class MemoryBudgetTest {
  private static final int MIB = 1 << 20;
  private static final int LIMIT = 64 * MIB;

  @AutoClose private final ManualLoop manual = new ManualLoop();
  private final NodeMemory node =
      new NodeMemory(new MemoryBudget(LIMIT, new HeapGuard(Long.MAX_VALUE)), Long.MAX_VALUE);
  private final MemoryAccount.Holder holder = cause -> {};

  private MemoryAccount newAccount() {
    return new MemoryAccount(node, manual.loop, holder);
  }

  /** Has each of many endpoints ask for one large message, and returns how many get it. */
  private long granted(int length, boolean request) {
    return IntStream.range(0, 100)
        .mapToObj(peer -> newAccount().reserve(length, request, true, () -> {}))
        .filter(Reservation::isGranted)
        .count();
  }

  @Test
  void nodesThatSetNoBudgetShareAQuarterOfTheHeap() {
    NodeMemory memory = ((NodeBuilder) Node.builder()).settings().newMemory(HeapGuard.JVM);
    assertThat(memory.budget).isSameAs(MemoryBudget.SHARED);
    long heap = Runtime.getRuntime().maxMemory();
    // Other tests' endpoints may still hold a little.
    assertThat(memory.budget.free()).isBetween(heap / 5, heap / 4);
  }

  @Test
  void growthLeavesAQuarterForGrants() {
    assertThat(IntStream.range(0, 10).map(peer -> newAccount().reserveGrowth(LIMIT, false)))
        .startsWith(LIMIT / 2, LIMIT / 4, 0);
  }

  @Test
  void oneEndpointCountsForHalfAtMost() {
    newAccount().hold(10L * LIMIT);
    assertThat(newAccount().reserveGrowth(LIMIT, false)).isEqualTo(LIMIT / 4);
  }

  @Test
  void allEndedEndpointsTogetherCountForHalfAtMost() {
    for (int peer = 0; peer < 10; peer++) {
      MemoryAccount account = newAccount();
      account.hold(LIMIT);
      account.end();
    }
    assertThat(newAccount().reserveGrowth(LIMIT, false)).isEqualTo(LIMIT / 4);
  }

  @Test
  void requestsTakeHalfAndLeaveTheRestToOtherMessages() {
    assertThat(granted(MIB, true)).isEqualTo(32);
    assertThat(granted(MIB, false)).isEqualTo(33);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneMessageAndOneRequestAtATimeComeOutside(boolean requestsFirst) {
    assertThat(granted(LIMIT, requestsFirst)).isOne();
    assertThat(granted(LIMIT, !requestsFirst)).isOne();
  }
}
