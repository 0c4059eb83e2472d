package io.penstock.internal.budget;

import io.penstock.internal.loop.Line;
import org.jspecify.annotations.Nullable;

/**
 * What one call's handler was asked for, and what it has made that waits to be sent. Both count in
 * the budget, so a handler is called, or asked for more, only when its replies would have room. Its
 * progress thread calls the methods, unless one says otherwise.
 */
public final class ExpectedReplies {
  /** A route of short replies is held back only once this many bytes of them wait to be sent. */
  private static final int BACKLOG = 64 << 10;

  /** One call asks for this part of its route's room at most, which leaves some for the others. */
  private static final int PARTS = 4;

  /** Its place among those that its history has yet to wake. */
  final Line.Place<ExpectedReplies> unwoken = new Line.Place<>(this);

  private final MemoryAccount account;
  private final ReplyHistory history;
  private final RouteShare route;
  private final Runnable onRoom;

  /** The claim of the replies to come. Until it is granted, it is their place in the line. */
  private volatile @Nullable Reservation claim;

  /**
   * Whether the reply for which the claim waited is yet to come. Only that may keep an overdraft.
   */
  private boolean awaited;

  /** Whether the last reply took so long that the next is not worth a reservation. */
  private volatile boolean quiet;

  /** The length of this call's own recent items. */
  private int ownLength;

  private long lastReplyNanos;
  private boolean replied;
  private boolean startedUnknown;

  /** Creates the count for a call, whose {@code onRoom} runs on its loop when a wait has ended. */
  public ExpectedReplies(MemoryAccount account, ReplyHistory history, Runnable onRoom) {
    this.account = account;
    this.history = history;
    this.onRoom = onRoom;
    route = account.messages.route(history);
  }

  /** Returns whether a call of this route may start without any count. */
  public static boolean areNegligible(MemoryAccount account, ReplyHistory history) {
    return history.isShort() && account.queuedReplies < BACKLOG && account.waitingCalls == 0;
  }

  /**
   * Returns whether the handler may be called. If not, the call waits behind those of its route.
   */
  public boolean mayStart() {
    ExpectedReplies first = firstInLine();
    if ((first == null || first == this) && (history.isKnown() ? mayAsk() : tryUnknown())) {
      leaveLine();
      return true;
    }
    account.waitingCalls += route.calls.add(this) ? 1 : 0;
    return false;
  }

  /**
   * Like {@link #mayStart}, for a handler that might have started and then waited for a thread. A
   * claim that has lapsed meanwhile holds while none of the route's replies wait to be sent, so
   * that slow handlers do not ask for ever.
   */
  public boolean mayStillStart() {
    Reservation own = claim;
    if (own != null && own.isGranted() && (!own.hasLapsed() || route.queued() == 0)) {
      return true;
    }
    replace(null);
    return mayStart();
  }

  private boolean tryUnknown() {
    startedUnknown = true;
    return history.tryStart(this, account.loop());
  }

  private void leaveLine() {
    boolean wasFirst = firstInLine() == this;
    account.waitingCalls -= route.calls.remove(this) ? 1 : 0;
    ExpectedReplies next = firstInLine();
    if (wasFirst && next != null) {
      next.wake();
    }
  }

  /** Returns whether the handler may be asked for one reply. If not, the call waits for room. */
  public boolean mayAsk() {
    if (repliesThatFit(ownLength) > 0) {
      return true;
    }
    Reservation place = claim;
    if (place == null) {
      place =
          route.join(Reservation.ofReplies(route, expectedLength(ownLength), history, this::wake));
      claim = place;
      awaited = true;
    }
    return place.isGranted();
  }

  void wake() {
    account.loop().execute(this::resume);
  }

  /** Goes on, and so do the calls behind it for as long as they may. */
  private void resume() {
    for (ExpectedReplies call = this, last = null;
        call != null && call != last;
        call = firstInLine()) {
      last = call;
      call.onRoom.run();
    }
  }

  private @Nullable ExpectedReplies firstInLine() {
    return route.calls.isEmpty() ? null : route.calls.iterator().next();
  }

  private int expectedLength(int length) {
    return Math.max(ReplyHistory.SHORT, Math.max(length, history.recentLength()));
  }

  /**
   * Returns how many replies of about this length the handler may owe. Any thread may call this.
   */
  public long repliesThatFit(int length) {
    int each = expectedLength(length);
    boolean free = needsNoRoom(each);
    if (free && each == ReplyHistory.SHORT) {
      return Long.MAX_VALUE;
    }
    Reservation own = claim;
    long ownBytes = own != null && own.isGranted() ? own.length : 0;
    long bytes = route.grantableBytes() + ownBytes;
    return Math.max(free || ownBytes > 0 || bytes >= each ? 1 : 0, bytes / PARTS / each);
  }

  private boolean needsNoRoom(int each) {
    return (quiet || each == ReplyHistory.SHORT) && route.queued() < BACKLOG;
  }

  /** Counts the replies that the handler owes now, in place of those that it owed before. */
  public void expect(long count) {
    Reservation before = claim;
    // A handler that owes nothing because it waits for room keeps its place.
    if (count > 0 || before == null || before.isGranted()) {
      int each = expectedLength(ownLength);
      replace(
          count == 0 || needsNoRoom(each)
              ? null
              : Reservation.ofReplies(route, count * each, history, null));
    }
  }

  private void replace(@Nullable Reservation next) {
    Reservation before = claim;
    if (before == null && next == null) {
      return;
    }
    long now = account.nanoTime();
    account.budget.update(
        () -> {
          claim = next;
          boolean overdraft = awaited && before != null && before.isOverdraft();
          if (before != null) {
            before.releaseAt(now);
          }
          if (next != null) {
            next.admit(overdraft);
            account.budget.lapses.onExpected(next, now);
          }
        });
    if (next != null) {
      account.startTimer();
    }
  }

  /** Notes that a stream's handler has made items of about this length. */
  public void onItems(int length) {
    history.onReply(length);
    awaited = false;
    ownLength = length;
    if (!history.isShort()) {
      long now = account.nanoTime();
      quiet = replied && now - lastReplyNanos >= Lapses.SILENCE_NANOS;
      replied = true;
      lastReplyNanos = now;
    }
  }

  /**
   * Counts a reply that waits. If it is the handler's own array, others may be sending that too.
   */
  public void onQueued(long length, byte @Nullable [] array) {
    account.budget.guard.onQueued(length, array);
    account.queuedReplies += length;
    route.queue(length);
  }

  public void onLeft(long length, byte @Nullable [] array) {
    account.queuedReplies -= length;
    route.queue(-length);
    account.budget.guard.onLeft(length, array);
  }

  /** Expects nothing more, and leaves any line. Calling this again does nothing. */
  public void close() {
    leaveLine();
    replace(null);
    if (startedUnknown) {
      history.remove(this);
      startedUnknown = false;
    }
  }
}
