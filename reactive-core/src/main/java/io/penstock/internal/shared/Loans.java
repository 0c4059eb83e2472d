package io.penstock.internal.shared;

import io.penstock.Bytes;
import io.penstock.Loan;
import io.penstock.internal.budget.EndpointShare;
import io.penstock.internal.budget.MemoryAccount;
import io.penstock.internal.budget.Reservation;
import io.penstock.internal.codec.ArrayPool;
import io.penstock.internal.codec.DefaultLoan;
import io.penstock.internal.codec.Retained;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.spi.os.Sizes;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes and counts the loans of one endpoint's decoders, by their <i>reader</i>: a message id or a
 * route.
 *
 * <p>A reader <i>stalls</i> while it has two loans or more, and they exceed half of what the budget
 * has free. Nothing more is decoded for it then, so it is slowed and no other is.
 */
public final class Loans {
  private static final Logger LOG = LoggerFactory.getLogger(Loans.class);

  /** About what a loan takes on the heap beyond its bytes. */
  private static final int OVERHEAD = 512;

  /** The reader of all gets, which the program paces by itself. */
  public static final Object GETS = "a get";

  /** Waits for its reader to stall no more. */
  public interface Waiter {
    void onLoansClosed();
  }

  /** What one reader has. Any thread may close a loan, and then lowers the counts. */
  private static final class Account {
    final AtomicLong bytes = new AtomicLong();
    final AtomicInteger count = new AtomicInteger();
    final Set<Waiter> waiters = new LinkedHashSet<>(0);
    volatile boolean stalled;
    boolean warned;
  }

  public final Retained retained = new Retained(this::lend);
  private final ProgressLoop loop;
  private final ArrayPool copies;
  private final EndpointShare share;

  /** An open loan keeps it reachable, since the budget forgets an endpoint that is not. */
  private final MemoryAccount.Holder endpoint;

  private final Map<Object, Account> accounts = new ConcurrentHashMap<>(0);
  private Object reader = GETS;
  private @Nullable SharedBody body;
  private int stalled;

  public Loans(
      ProgressLoop loop, EndpointShare share, MemoryAccount.Holder endpoint, ArrayPool copies) {
    this.copies = copies;
    this.endpoint = endpoint;
    this.loop = loop;
    this.share = share;
  }

  /** Says whose the next decoders are, and returns whose the last were. */
  public Object readFor(Object next) {
    Object last = reader;
    // Storing a reference costs a collector barrier, and this one rarely changes.
    if (last != next) {
      reader = next;
    }
    return last;
  }

  /** Says where the next decoder's bytes lie, if they can be kept without a copy. */
  public void readIn(@Nullable SharedBody shared) {
    body = shared;
  }

  private Loan lend(Bytes bytes) {
    int length = (int) bytes.size();
    SharedBody shared = body;
    ByteBuffer buffer = shared != null ? shared.buffer() : ByteBuffer.wrap(copies.take(length));
    if (shared != null) {
      shared.retain().slab.lent = true;
    } else {
      bytes.get(0, buffer.array(), 0, length);
    }
    Object owner = reader;
    Account account = accounts.computeIfAbsent(owner, unused -> new Account());
    Reservation room = share.route(owner).reserveArrived(length + OVERHEAD);
    account.bytes.addAndGet(length);
    account.count.incrementAndGet();
    if (owner != GETS && !account.stalled && isOver(account)) {
      stall(owner, account);
    }
    return new DefaultLoan(
        buffer,
        shared == null ? 0 : shared.offset,
        length,
        describe(owner),
        () -> {
          if (shared != null) {
            shared.release();
          } else {
            copies.giveBack(buffer.array());
          }
          try {
            room.release();
          } finally {
            Reference.reachabilityFence(endpoint);
          }
          account.bytes.addAndGet(-length);
          account.count.decrementAndGet();
          if (account.stalled) {
            loop.execute(() -> review(account));
          }
        });
  }

  private static String describe(Object owner) {
    return owner == GETS
        ? owner.toString()
        : owner instanceof Integer ? "id " + owner : "the route '" + owner + "'";
  }

  private boolean isOver(Account account) {
    int count = account.count.get();
    return count > 1 && 2 * (account.bytes.get() + (long) count * OVERHEAD) > share.poolFree();
  }

  private void stall(Object owner, Account account) {
    account.stalled = true;
    stalled++;
    // A loan that was closed just now may not have seen the flag.
    loop.execute(() -> review(account));
    if (!account.warned) {
      account.warned = true;
      LOG.warn(
          "{} holds {} in {} loans, and gets no more messages until it closes some; close them sooner, or raise receiveMemory",
          describe(owner),
          Sizes.format(account.bytes.get()),
          account.count.get());
    }
  }

  private void review(Account account) {
    if (account.stalled && !isOver(account)) {
      account.stalled = false;
      stalled--;
      List<Waiter> woken = List.copyOf(account.waiters);
      account.waiters.clear();
      woken.forEach(Waiter::onLoansClosed);
    }
  }

  /** Returns whether a reader stalls. If so, the waiter hears once that is over. */
  public boolean stalls(Object owner, Waiter waiter) {
    Account account = stalled == 0 ? null : accounts.get(owner);
    if (account == null || !account.stalled) {
      return false;
    }
    account.waiters.add(waiter);
    return true;
  }

  /** Forgets a waiter whose work has ended. */
  public void leave(Object owner, Waiter waiter) {
    Account account = stalled == 0 ? null : accounts.get(owner);
    if (account != null) {
      account.waiters.remove(waiter);
    }
  }

  /** Returns the length of a reader's open loans. Any thread may call this, and the next. */
  public long bytesOf(Object owner) {
    Account account = accounts.get(owner);
    return account == null ? 0 : account.bytes.get();
  }

  public long bytes() {
    return accounts.values().stream().mapToLong(account -> account.bytes.get()).sum();
  }

  /** Also notices room that others have made in the budget. */
  public void trim() {
    accounts.values().stream()
        .filter(account -> account.stalled)
        .forEach(account -> loop.execute(() -> review(account)));
    accounts.values().removeIf(account -> account.count.get() == 0 && !account.stalled);
  }
}
