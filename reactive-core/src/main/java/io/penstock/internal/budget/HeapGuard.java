package io.penstock.internal.budget;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.spi.os.Sizes;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  public static final HeapGuard JVM = new HeapGuard(Runtime.getRuntime().maxMemory() / 4 * 3);

  private final long limit;

  /** The accounts that hold anything, apart from those that are being evicted. */
  private final Map<MemoryAccount, Long> holders = new LinkedHashMap<>();

  /** How often each long array waits to be sent. One reply to many peers is on the heap once. */
  private final IdentityHashMap<byte[], Integer> queued = new IdentityHashMap<>();

  private long total;
  private volatile boolean exceeded;

  public HeapGuard(long limit) {
    this.limit = limit;
  }

  synchronized void add(MemoryAccount account, long bytes) {
    if (!account.evicted) {
      if (holders.merge(account, bytes, Long::sum) == 0) {
        holders.remove(account);
      }
      addToTotal(bytes);
    }
  }

  private void addToTotal(long bytes) {
    total += bytes;
    exceeded = total > limit;
  }

  synchronized void forget(MemoryAccount account) {
    Long bytes = holders.remove(account);
    addToTotal(bytes == null ? 0 : -bytes);
  }

  /** Notes an array that an account is about to count, so that the total has it once. */
  synchronized void retain(byte[] array) {
    if (queued.merge(array, 1, Integer::sum) > 1) {
      addToTotal(-array.length);
    }
  }

  synchronized void release(byte[] array) {
    if (queued.merge(array, -1, Integer::sum) > 0) {
      addToTotal(array.length);
    } else {
      queued.remove(array);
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
                    + ", three quarters of its heap, so "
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
    List<MemoryAccount> ended = holders.keySet().stream().filter(account -> account.ended).toList();
    List<MemoryAccount> victims =
        ended.isEmpty()
            ? List.of(Collections.max(holders.entrySet(), Map.Entry.comparingByValue()).getKey())
            : ended;
    // Their bytes stop counting now, so that nobody else is evicted for them while their threads
    // act.
    victims.forEach(this::forget);
    victims.forEach(victim -> victim.evicted = true);
    LOG.warn(
        "peers make this JVM hold {}, over three quarters of its heap, so {} to free {}; read or close endpoints sooner, lower window or maxEndpoints, or raise -Xmx",
        Sizes.format(before),
        ended.isEmpty()
            ? "the endpoint that holds the most is closed"
            : "the unread messages of " + ended.size() + " ended endpoints are dropped",
        Sizes.format(before - total));
    return victims;
  }
}
