package io.penstock.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.internal.node.NodeBuilder;
import io.penstock.internal.testing.ManualLoop;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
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
    MemoryAccount account = new MemoryAccount(node, manual.loop, holder);
    account.begin();
    return account;
  }

  /** Has each of many endpoints ask for one large message, and returns how many get it. */
  private long granted(int length, boolean request) {
    return IntStream.range(0, 100)
        .mapToObj(
            peer ->
                (request ? newAccount().requests : newAccount().messages)
                    .route("r")
                    .reserve(length, true, () -> {}))
        .filter(Reservation::isGranted)
        .count();
  }

  @Test
  void nodesThatSetNoBudgetShareAQuarterOfTheHeap() {
    NodeMemory memory = ((NodeBuilder) Node.builder()).settings().newMemory(HeapGuard.JVM);
    assertThat(memory.budget).isSameAs(MemoryBudget.SHARED);
    long heap = Runtime.getRuntime().maxMemory();
    // Other tests' endpoints may still hold a little.
    assertThat(memory.budget.messages.free).isBetween(heap / 5, heap / 4);
  }

  @Test
  void growthLeavesAQuarterForGrants() {
    assertThat(IntStream.range(0, 10).map(peer -> newAccount().messages.grow(LIMIT)))
        .startsWith(LIMIT / 2, LIMIT / 4, 0);
  }

  @Test
  void oneEndpointCountsForHalfAtMost() {
    newAccount().messages.hold(10L * LIMIT);
    assertThat(newAccount().messages.grow(LIMIT)).isEqualTo(LIMIT / 4);
  }

  @Test
  void allEndedEndpointsTogetherCountForHalfAtMost() {
    for (int peer = 0; peer < 10; peer++) {
      MemoryAccount account = newAccount();
      account.messages.hold(LIMIT);
      account.end();
    }
    assertThat(newAccount().messages.grow(LIMIT)).isEqualTo(LIMIT / 4);
  }

  @Test
  void aReleaseThatIsPublishedAfterItsEndpointWasCollectedCountsOnce() {
    MemoryAccount account = endedWithoutAnOwner(LIMIT / 8);
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
    while (node.heldBytes() != 0 && System.nanoTime() - deadline < 0) {
      System.gc();
    }
    assertThat(node.heldBytes()).isZero();

    account.messages.hold(-LIMIT / 8);

    assertThat(node.heldBytes()).isZero();
    assertThat(node.budget.messages.free).isEqualTo(LIMIT);
  }

  private MemoryAccount endedWithoutAnOwner(int held) {
    // It captures something, so that it is a new object.
    MemoryAccount.Holder owner = cause -> holder.evict(cause);
    try {
      MemoryAccount account = new MemoryAccount(node, manual.loop, owner);
      account.begin();
      account.messages.hold(held);
      account.end();
      return account;
    } finally {
      Reference.reachabilityFence(owner);
    }
  }

  @Test
  void requestsTakeHalfAndLeaveTheRestToOtherMessages() {
    assertThat(granted(MIB, true)).isEqualTo(32);
    assertThat(granted(MIB, false)).isEqualTo(33);
  }

  @Test
  void noRouteTakesAllOfItsEndpointsPart() {
    EndpointShare endpoint = newAccount().requests;
    long ofBusy =
        IntStream.range(0, 100)
            .mapToObj(i -> endpoint.route("busy").reserve(MIB, true, () -> {}))
            .filter(Reservation::isGranted)
            .count();
    assertThat(ofBusy).isEqualTo(11);
    assertThat(endpoint.route("other").tryReserve(MIB, true))
        .as("room that passes a waiter")
        .isNull();
    for (int i = 0; i < 3; i++) {
      assertThat(endpoint.route("other").reserve(MIB, true, () -> {}).isGranted()).isTrue();
    }
  }

  @Test
  void aCrowdIsServedInTheOrderInWhichItCame() {
    Queue<Integer> granted = new ArrayDeque<>();
    List<Reservation> rooms =
        IntStream.range(0, 20_000)
            .mapToObj(
                peer ->
                    newAccount()
                        .requests
                        .route("r")
                        .reserve(MIB + peer, true, () -> granted.add(peer)))
            .toList();
    for (int peer = 0; peer < rooms.size(); peer++) {
      assertThat(granted).hasSizeLessThanOrEqualTo(32);
      assertThat(granted.poll()).isEqualTo(peer);
      rooms.get(peer).release();
    }
    assertThat(node.heldBytes()).isZero();
  }

  @Test
  void theFirstCreditOfAllEndpointsFitsTheBudget() {
    int[] credits =
        IntStream.range(0, 16_384).map(peer -> node.beginHandshake(256 << 10)).toArray();
    assertThat(credits[31]).isEqualTo(256 << 10);
    assertThat(credits[16_383]).isEqualTo(1 << 10);
    assertThat(IntStream.of(credits).asLongStream().sum()).isLessThanOrEqualTo(LIMIT);

    IntStream.of(credits).forEach(credit -> node.endHandshake());
    assertThat(node.beginHandshake(256 << 10)).isEqualTo(256 << 10);
  }

  @Test
  void theCapOnLargeMessagesIsServedInOrder() {
    NodeMemory capped = new NodeMemory(node.budget, 4 * MIB);
    List<Reservation> rooms =
        IntStream.of(1, 4, 1)
            .mapToObj(
                size ->
                    new MemoryAccount(capped, manual.loop, holder)
                        .messages
                        .route(1)
                        .reserve(size * MIB, true, () -> {}))
            .toList();
    assertThat(rooms).extracting(Reservation::isGranted).containsExactly(true, false, false);
    rooms.get(0).onUnread();
    assertThat(rooms).extracting(Reservation::isGranted).containsExactly(true, true, false);
    assertThat(capped.reservedBytes()).isEqualTo(4 * MIB);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void oneMessageAndOneRequestAtATimeComeOutside(boolean requestsFirst) {
    assertThat(granted(LIMIT, requestsFirst)).isOne();
    assertThat(granted(LIMIT, !requestsFirst)).isOne();
  }
}
