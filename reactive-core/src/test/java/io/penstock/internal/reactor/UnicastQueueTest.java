package io.penstock.internal.reactor;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.PenstockException.Reason;
import io.penstock.internal.testing.ManualLoop;
import io.penstock.internal.testing.Recorder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class UnicastQueueTest {
  @AutoClose private final ManualLoop manual = new ManualLoop();
  private final List<Integer> taken = new ArrayList<>();
  private final UnicastQueue<Integer> queue =
      new UnicastQueue<>(manual.loop, "numbers()", taken::add);

  @Test
  void whatOneSubscriberLeavesGoesToTheNextAndThenTheEnd() {
    Recorder<Integer> first = Recorder.on(queue.asFlux(), 1);
    manual.run(
        () -> {
          queue.add(1);
          queue.add(2);
          queue.end(null);
        });
    assertThat(first.values).containsExactly(1);
    assertThat(first.ends).isZero();

    first.subscription.cancel();
    Recorder<Integer> second = Recorder.on(queue.asFlux());
    manual.runUntilIdle();
    assertThat(second.values).containsExactly(2);
    assertThat(second.isComplete()).isTrue();
    assertThat(taken).containsExactly(1, 2);
  }

  @Test
  void aSecondSubscriberIsRefusedAndTheFirstGoesOn() {
    Recorder<Integer> first = Recorder.on(queue.asFlux());
    Recorder<Integer> second = Recorder.on(queue.asFlux());
    manual.run(() -> queue.add(1));
    assertThat(second.reason()).isEqualTo(Reason.ALREADY_SUBSCRIBED);
    assertThat(second.error).hasMessageContaining("numbers()");
    assertThat(first.values).containsExactly(1);
  }

  @Test
  void moreItemsThanOneTaskEmitsAllArrive() {
    Recorder<Integer> all = Recorder.on(queue.asFlux());
    manual.run(() -> IntStream.range(0, 5000).forEach(queue::add));
    assertThat(all.values).hasSize(5000).isSorted();
  }
}
