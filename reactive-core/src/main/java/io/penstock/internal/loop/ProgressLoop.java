package io.penstock.internal.loop;

import io.penstock.IdlePolicy;
import io.penstock.internal.net.Poller;
import io.penstock.spi.EventLoop;
import io.penstock.spi.ServerSocket;
import io.penstock.spi.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * The tasks, timers and endpoints that one thread at a time runs, and whose state that thread owns.
 * It is a {@link ProgressThread} or a host's thread in {@link HostedTurns}, and for a moment a
 * caller in {@link Visits}. Other threads hand work over through one queue. After the loop has
 * stopped, tasks run on the thread that brings them, one at a time, so that late subscribers still
 * get their terminal signal.
 */
public final class ProgressLoop implements EventLoop {
  private static final Logger LOG = LoggerFactory.getLogger(ProgressLoop.class);

  /**
   * How often a busy thread looks at descriptors and timers while it has endpoints that are armed.
   */
  private static final long POLL_NANOS = 100_000;

  /**
   * The same while it polls all its endpoints anyway, whose slowest round trips are those looks.
   */
  private static final long RARE_POLL_NANOS = 1_000_000;

  /** A busy loop reads the clock once in this many rounds. */
  private static final int ROUNDS_PER_TICK = 16;

  /** While rounds take this long on average, each is followed by a look at the clock. */
  private static final long SLOW_ROUND_NANOS = 1_000_000;

  private static final int MAX_HANDED_OVER = 1024;

  final Poller poller;
  final IdlePolicy policy;
  final Watchdog.Pulse pulse = new Watchdog.Pulse();
  final LoopLock lock = new LoopLock();
  final Yields yields;
  final Visits visits;
  final TaskQueue handedOver = new TaskQueue();
  private final Recovery recovery = new Recovery();
  final LocalTasks local = new LocalTasks(recovery);
  final Timers timers = new Timers();
  final ActiveSet active = new ActiveSet();
  private final LongSupplier clock;
  private final Executor runner = this::runPolled;
  private final AtomicInteger lateTasks = new AtomicInteger();
  private final Scheduler scheduler = new LoopScheduler(this, null);

  /** Set while a host runs this. */
  @Nullable HostedTurns hosted;

  /** Whether the thread is inside a program's discard hook, which must not run inside another. */
  public boolean inDiscardHook;

  private ByteBuffer work = ByteBuffer.allocate(0);
  private int holds = 1;

  /** How many busy rounds are left until the next look at the clock. */
  private int roundsToTick = ROUNDS_PER_TICK;

  private boolean slow;
  private long lastPollNanos;
  private volatile boolean stopped;
  private volatile long lingerEndNanos = System.nanoTime();
  private final CountDownLatch ended = new CountDownLatch(1);

  // Plain: a thread only ever compares it with itself, and only that thread can have stored that.
  @Nullable Thread thread;

  public ProgressLoop(Poller poller, IdlePolicy policy, LongSupplier clock) {
    this.poller = poller;
    this.policy = policy;
    this.clock = clock;
    yields = new Yields(poller, clock);
    visits = new Visits(this);
  }

  /**
   * Starts a thread, with one hold on it. If it cannot go on, it says why to {@code onBroken},
   * which must close all that runs on it.
   */
  public Thread start(String name, Consumer<Throwable> onBroken) {
    Thread started = new ProgressThread(this, name, onBroken);
    started.setDaemon(true);
    started.start();
    return started;
  }

  /** Returns the ways in which other threads run this loop for a moment. */
  public Visits visits() {
    return visits;
  }

  /** Keeps the thread running until the matching {@link #release}. For the progress thread only. */
  public void retain() {
    holds++;
  }

  /** Asks whoever stops this thread to wait so long for it, since the JVM would not. */
  public void lingerFor(long nanos) {
    lingerEndNanos = System.nanoTime() + nanos;
  }

  /** Waits for the loop to end: until a deadline, and then for as long as it asks to linger. */
  public void awaitEnd(long deadlineNanos) throws InterruptedException {
    if (!ended.await(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS)
        && !ended.await(lingerEndNanos - System.nanoTime(), TimeUnit.NANOSECONDS)) {
      LOG.debug("a loop goes on after its node has closed, until its peers have closed too");
    }
  }

  boolean isHeld() {
    return holds > 0;
  }

  public void release() {
    holds--;
  }

  public boolean inLoop() {
    return Thread.currentThread() == thread;
  }

  boolean isStopped() {
    return stopped;
  }

  /** Returns a heap buffer that all on this loop share, and in which none may leave anything. */
  public ByteBuffer workBuffer(int capacity) {
    if (work.capacity() != capacity) {
      work = ByteBuffer.allocate(capacity);
    }
    return work;
  }

  public Recovery recovery() {
    return recovery;
  }

  public Scheduler scheduler() {
    return scheduler;
  }

  @Override
  public long nanoTime() {
    return clock.getAsLong();
  }

  @Override
  public void execute(Runnable task) {
    if (inLoop()) {
      local.add(task);
      onWork();
    } else {
      enqueue(task);
    }
  }

  /** A host's own code may bring work between two turns, and then nothing else would start one. */
  private void onWork() {
    if (hosted != null) {
      hosted.wake();
    }
  }

  /** Sends what the caller has just written, unless a round will do that anyway. */
  public void flushOutsideRound(Pollable written) {
    if (hosted != null) {
      hosted.flush(written);
    }
  }

  /** Runs a task after all that any thread has handed over so far. */
  public void enqueue(Runnable task) {
    enqueue(task, 0);
  }

  /** Like {@link #enqueue(Runnable)}, and returns a mark for {@link #isLatest}. */
  public long enqueueMarked(Runnable task) {
    long mark = handedOver.newMark();
    enqueue(task, mark);
    return mark;
  }

  /**
   * Returns whether nothing was handed over after a marked task, so that more can join it and keep
   * its order.
   */
  public boolean isLatest(long mark) {
    return handedOver.isLatest(mark);
  }

  private void enqueue(Runnable task, long mark) {
    if (handedOver.add(task, mark)) {
      poller.wakeUp();
    } else if (stopped) {
      startLateTasks();
    }
  }

  private void startLateTasks() {
    if (NonBlockingMark.isSet()) {
      // Those of other threads may be among them, which a blocked caller must not run.
      Thread late = new Thread(this::runLateTasks, "penstock-late");
      late.setDaemon(true);
      late.start();
    } else {
      runLateTasks();
    }
  }

  /** Runs a task after all earlier ones. A caller that may block waits for it, up to 5 s. */
  public void enqueueAndWait(Runnable task) {
    CountDownLatch done = new CountDownLatch(1);
    enqueue(task);
    enqueue(done::countDown);
    try {
      if (mayBlock() && !done.await(5, TimeUnit.SECONDS)) {
        LOG.warn("a progress thread has not answered for 5 s; a callback is probably blocking it");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns whether the calling thread may wait for this loop. */
  public boolean mayBlock() {
    HostedTurns host = hosted;
    return !Schedulers.isInNonBlockingThread() && !inLoop() && (host == null || !host.inAnyLoop());
  }

  @Override
  public Handle schedule(long delayNanos, Runnable task) {
    onWork();
    return timers.add(nanoTime(), delayNanos, task);
  }

  /**
   * Runs a task after each period, for as long as it returns true. Unlike a task that schedules
   * itself, it goes on after a turn that met a full heap.
   */
  public Handle repeat(long periodNanos, BooleanSupplier task) {
    onWork();
    return timers.repeat(nanoTime(), periodNanos, task);
  }

  @Override
  public Handle watch(int descriptor, Runnable onReadable) {
    return poller.watch(descriptor, onReadable);
  }

  @Override
  public Socket connect(SocketAddress address) {
    return poller.connect(address);
  }

  @Override
  public ServerSocket listen(SocketAddress address) {
    return poller.listen(address);
  }

  @Override
  public Polling poll(IntSupplier poll, BooleanSupplier arm) {
    return new PolledWork(this, poll, arm);
  }

  /** Takes over a socket that another loop accepted. */
  public Socket adopt(Socket accepted) {
    return poller.adopt(accepted);
  }

  /** Looks at descriptors and timers after this round, which has been long. For its thread only. */
  public void pollSoon() {
    roundsToTick = 0;
  }

  /** Polls something from now until it is armed again. For the progress thread only. */
  public void activate(Pollable pollable) {
    active.add(pollable);
    onWork();
  }

  /** Runs the tasks, and polls all that is active. Returns more than 0 if there was any work. */
  int round() {
    return runTasks() + active.progress();
  }

  private int runTasks() {
    int count = local.size();
    for (int i = 0; i < count; i++) {
      runSafely(local.remove());
    }
    int taken = 0;
    for (Runnable task; taken < MAX_HANDED_OVER && (task = handedOver.poll()) != null; taken++) {
      runSafely(task);
    }
    return count + taken;
  }

  /** Follows a round that did work. Now and then it looks at all that rounds do not. */
  void afterBusyRound() {
    pulse.beat();
    if (--roundsToTick <= 0) {
      long now = nanoTime();
      // Otherwise timers, handshakes and armed endpoints would wait for many slow rounds each time.
      slow = now - lastPollNanos >= SLOW_ROUND_NANOS * (slow ? 1 : ROUNDS_PER_TICK);
      roundsToTick = slow ? 1 : ROUNDS_PER_TICK;
      tick(now);
    }
  }

  /** Arms what has fallen silent, and looks at descriptors and timers if that is due. */
  void tick(long now) {
    active.armSilent(
        now,
        switch (policy) {
          case NEVER_SPIN -> 0;
          case ADAPTIVE -> SpinHistory.SPIN_NANOS;
          case ALWAYS_SPIN -> TimeUnit.SECONDS.toNanos(1);
        });
    if (now - lastPollNanos >= (hasArmed() ? POLL_NANOS : RARE_POLL_NANOS)) {
      poll();
    }
  }

  boolean hasPolledSince(long nanos) {
    return lastPollNanos - nanos > 0;
  }

  /** Returns whether rounds miss something that only {@link #poll} would find. */
  boolean hasArmed() {
    return holds - 1 > active.size();
  }

  /** Arms all, and announces a sleep. Returns false, and announces none, if there is work. */
  boolean prepareSleep() {
    if (active.armAll() && local.isEmpty() && handedOver.maySleep()) {
      return true;
    }
    handedOver.awake();
    return false;
  }

  /** Runs the tasks of the descriptors that are ready, and the timers that are due. */
  void poll() {
    poller.await(0);
    dispatch();
  }

  /** The same, for the descriptors that the poller's last wait has found. */
  void dispatch() {
    poller.dispatch(runner);
    pulse.beat();
    lastPollNanos = nanoTime();
    timers.runDue(lastPollNanos, runner);
  }

  /** Ends a loop that nothing holds any more, on its thread, or one that was never run. */
  public void stop() {
    try {
      runSafely(poller::close);
    } finally {
      thread = null;
      hosted = null;
      stopped = true;
      runLateTasks();
      Watchdog.remove(pulse);
      ended.countDown();
    }
  }

  /**
   * Runs one round on the calling thread, for a loop that was never started, and arms all that is
   * silent. Returns whether the loop would now sleep.
   */
  public boolean runOnce() {
    thread = Thread.currentThread();
    try {
      poll();
      int work = round();
      active.armSilent(nanoTime(), 0);
      return work == 0 && active.size() == 0 && local.isEmpty() && handedOver.isEmpty();
    } finally {
      thread = null;
    }
  }

  private void runLateTasks() {
    if (lateTasks.getAndIncrement() != 0) {
      return;
    }
    for (int missed = 1; missed != 0; missed = lateTasks.addAndGet(-missed)) {
      thread = Thread.currentThread();
      while (!local.isEmpty() || !handedOver.isEmpty()) {
        runTasks();
      }
      thread = null;
    }
  }

  private void runPolled(Runnable task) {
    pulse.beat();
    runSafely(task);
  }

  void runSafely(Runnable task) {
    try {
      task.run();
    } catch (Throwable e) {
      recovery.onThrown(task, e);
    }
  }
}
