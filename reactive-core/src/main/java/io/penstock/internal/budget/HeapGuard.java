package io.penstock.internal.budget;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.internal.loop.Line;
import io.penstock.internal.memory.SharedArrays;
import io.penstock.spi.os.Sizes;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last resort. Credit that was promised, and replies that handlers were asked for, can exceed
 * any budget. Before they fill the heap, this drops what ended endpoints left, and then closes the
 * largest holders. Thread-safe; its lock comes after a budget's.
 */
public final class HeapGuard {
  private static final Logger LOG = LoggerFactory.getLogger(HeapGuard.class);

  /** The guard of all nodes, which share one heap. */
  public static final HeapGuard JVM = forHeap(Runtime.getRuntime().maxMemory());

  private final long limit;

  /** An array of half this length or more takes whole units of it. */
  private final long region;

  /** The accounts that hold anything, apart from those that are being evicted. */
  private final Line<MemoryAccount> holders = new Line<>();

  /** The replies that wait to be sent. */
  private final SharedArrays queued = new SharedArrays();

  private long total;
  private volatile boolean exceeded;

  /** Creates a guard that takes every array at its length. */
  public HeapGuard(long limit) {
    this(limit, 1);
  }

  private HeapGuard(long limit, long region) {
    this.limit = limit;
    this.region = region;
  }

  /**
   * The rest of the heap is for the application, and for what is not counted. The regions are G1's,
   * where an array of 1 MiB can take two; other collectors waste less.
   */
  private static HeapGuard forHeap(long heap) {
    long region = Long.highestOneBit(Math.max(1, heap / 2048 - 1)) * 2;
    return new HeapGuard(heap / 5 * 3, Math.max(1 << 20, Math.min(32 << 20, region)));
  }

  /** Returns how much of the heap an array takes. */
  long footprint(long length) {
    return region == 1 || length < region / 2 ? length : (length / region + 1) * region;
  }

  /** Returns false for a message that would be the reason for the last resort, and its victim. */
  synchronized boolean canHold(long length) {
    if (footprint(length) <= limit / 2) {
      return true;
    }
    long ofEnded = 0;
    for (var holder = holders.head(); holder != null; holder = holder.next()) {
      ofEnded += holder.member.ended ? holder.member.onHeap : 0;
    }
    return footprint(length) <= limit - (total - ofEnded);
  }

  PenstockException tooLarge(long length) {
    return new PenstockException(
        Reason.OUT_OF_RESOURCES,
        "the heap has no room for a message of "
            + Sizes.format(length)
            + ", since peers may fill no more than "
            + Sizes.format(limit)
            + " of it; raise -Xmx, or send shorter messages");
  }

  synchronized void add(MemoryAccount account, long bytes) {
    if (!account.evicted) {
      account.onHeap += bytes;
      holders.set(account.amongHolders, account.onHeap != 0);
      addToTotal(bytes);
    }
  }

  private void addToTotal(long bytes) {
    total += bytes;
    exceeded = total > limit;
  }

  synchronized void forget(MemoryAccount account) {
    add(account, -account.onHeap);
  }

  /**
   * Notes a reply whose length an account is about to count, so that the total has what it takes.
   */
  void onQueued(long length, byte @Nullable [] array) {
    correct((queued.add(array) ? footprint(length) : 0) - length);
  }

  void onLeft(long length, byte @Nullable [] array) {
    correct(length - (queued.remove(array) ? footprint(length) : 0));
  }

  private void correct(long bytes) {
    if (bytes != 0) {
      synchronized (this) {
        addToTotal(bytes);
      }
    }
  }

  /** Evicts if the limit is passed. The caller holds no lock. */
  void check() {
    while (exceeded) {
      List<MemoryAccount> victims = chooseVictims();
      if (victims.isEmpty()) {
        return;
      }
      for (MemoryAccount victim : victims) {
        victim.evict(
            new PenstockException(
                Reason.LIMIT_EXCEEDED,
                "peers made this JVM hold more than "
                    + Sizes.format(limit)
                    + ", three fifths of its heap, so "
                    + (victim.ended
                        ? "the unread messages of this ended endpoint were dropped"
                        : "this endpoint, which held the most, was closed")
                    + "; read or close endpoints sooner, lower window or maxEndpoints, or raise -Xmx"));
      }
    }
  }

  private synchronized List<MemoryAccount> chooseVictims() {
    if (total <= limit || holders.isEmpty()) {
      return List.of();
    }
    long before = total;
    List<MemoryAccount> ended = holders.stream().filter(account -> account.ended).toList();
    List<MemoryAccount> victims =
        ended.isEmpty()
            ? List.of(
                holders.stream()
                    .max(Comparator.comparingLong(account -> account.onHeap))
                    .orElseThrow())
            : ended;
    // Their bytes stop counting now, so that nobody else is evicted for them while their threads
    // act.
    victims.forEach(this::forget);
    victims.forEach(victim -> victim.evicted = true);
    LOG.warn(
        "peers make this JVM hold {}, over three fifths of its heap, so {} to free {}; read or close endpoints sooner, lower window or maxEndpoints, or raise -Xmx",
        Sizes.format(before),
        ended.isEmpty()
            ? "the endpoint that holds the most is closed"
            : "the unread messages of " + ended.size() + " ended endpoints are dropped",
        Sizes.format(before - total));
    return victims;
  }
}
