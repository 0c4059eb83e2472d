package io.penstock.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.testing.ManualLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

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
  void onlyTheFirstTaskAfterAnAnnouncedSleepWakesTheThread() {
    TaskQueue tasks = new TaskQueue();
    assertThat(tasks.maySleep()).isTrue();
    assertThat(tasks.add(() -> {})).isTrue();
    assertThat(tasks.add(() -> {})).isFalse();
    assertThat(tasks.maySleep()).isFalse();
  }
}
