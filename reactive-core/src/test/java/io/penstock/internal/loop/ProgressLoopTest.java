package io.penstock.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.HostLoop;
import io.penstock.IdlePolicy;
import io.penstock.internal.net.Poller;
import io.penstock.internal.testing.ManualLoop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.Disposables;

class ProgressLoopTest {
  @AutoClose private final ManualLoop manual = new ManualLoop();
  private final ProgressLoop loop = manual.loop;
  private final List<String> ran = new ArrayList<>();

  @Test
  void aTaskThatThrowsStopsNoOther() {
    loop.enqueue(
        () -> {
          throw new IllegalStateException("on purpose");
        });
    manual.run(() -> ran.add("next"));
    assertThat(ran).containsExactly("next");
  }

  @Test
  void aLoopTaskWaitsOnceHoweverOftenItIsScheduled() {
    LoopTask task =
        new LoopTask(loop) {
          @Override
          protected void step() {
            ran.add("step");
          }
        };
    manual.run(
        () -> {
          task.schedule();
          task.schedule();
        });
    manual.run(task::schedule);
    assertThat(ran).hasSize(2);
  }

  @Test
  void aRepeatedTaskRunsOnceAPeriodUntilItSaysNoOrIsCancelled() {
    loop.repeat(10, () -> ran.add("twice") && ran.size() < 2);
    loop.repeat(10, () -> ran.add("cancelled")).cancel();
    manual.pass(Duration.ofNanos(9));
    assertThat(ran).isEmpty();
    for (int i = 0; i < 5; i++) {
      manual.pass(Duration.ofNanos(10));
    }
    assertThat(ran).containsExactly("twice", "twice");
  }

  @Test
  void timersFireByDeadlineThenByAgeUnlessCancelled() {
    loop.schedule(20, () -> ran.add("late"));
    loop.schedule(10, () -> ran.add("first"));
    loop.schedule(10, () -> ran.add("second"));
    loop.schedule(5, () -> ran.add("cancelled")).cancel();
    manual.pass(Duration.ofNanos(19));
    assertThat(ran).containsExactly("first", "second");
    manual.pass(Duration.ofNanos(1));
    assertThat(ran).containsExactly("first", "second", "late");
  }

  @Test
  void slowRoundsKeepNoTimerWaitingForMany() throws InterruptedException {
    AtomicLong nanos = new AtomicLong();
    ProgressLoop running = new ProgressLoop(Poller.create(), IdlePolicy.ADAPTIVE, nanos::get);
    List<Integer> waiting = new ArrayList<>();
    new LoopTask(running) {
      private int fired;

      @Override
      protected void step() {
        waiting.add(waiting.size() - fired);
        running.schedule(1, () -> fired++);
        nanos.addAndGet(Duration.ofMillis(5).toNanos());
        if (waiting.size() < 100) {
          schedule();
        } else {
          running.release();
        }
      }
    }.schedule();

    Thread thread = running.start("slow", error -> ran.add("broken"));

    thread.join(60_000);
    assertThat(thread.isAlive()).isFalse();
    assertThat(ran).isEmpty();
    assertThat(waiting.subList(20, 100)).as("timers that are due at each round").containsOnly(0);
  }

  @Test
  void onlyTheFirstTaskAfterAnAnnouncedSleepWakesTheThread() {
    TaskQueue tasks = new TaskQueue();
    assertThat(tasks.maySleep()).isTrue();
    assertThat(tasks.add(() -> {})).isTrue();
    assertThat(tasks.add(() -> {})).isFalse();
    assertThat(tasks.maySleep()).isFalse();
  }

  @Test
  void whatAHostFlushesIsArmedAgainEvenIfItWroteNothing() {
    Queue<Runnable> tasks = new ArrayDeque<>();
    HostLoop host =
        new HostLoop() {
          @Override
          public boolean inLoop() {
            return true;
          }

          @Override
          public void execute(Runnable task) {
            tasks.add(task);
          }

          @Override
          public Disposable schedule(Runnable task, long delayNanos) {
            tasks.add(task);
            return Disposables.single();
          }

          @Override
          public Optional<Disposable> watch(int descriptor, Runnable onReadable) {
            return Optional.of(Disposables.single());
          }

          @Override
          public Disposable onShutdown(Runnable task) {
            return Disposables.single();
          }
        };
    AtomicBoolean armed = new AtomicBoolean(true);
    Pollable silent =
        new Pollable() {
          @Override
          protected int progress() {
            return 0;
          }

          @Override
          protected boolean arm() {
            armed.set(true);
            return true;
          }

          @Override
          protected void disarm() {
            armed.set(false);
          }

          @Override
          protected boolean admitsVisits() {
            return true;
          }
        };
    ProgressLoop hosted = new ProgressLoop(Poller.create(), IdlePolicy.NEVER_SPIN, () -> 0);
    new HostedTurns(hosted, host, List.of(host), "unused", error -> {})
        .start(new DescriptorRelay("unused"));
    tasks.remove().run();
    hosted.flushOutsideRound(silent);
    assertThat(armed).isFalse();
    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }
    hosted.stop();
    assertThat(armed).isTrue();
  }
}
