package io.penstock.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.testing.Recorder;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class MovableSourceTest {
  @Test
  void itMovesUntilAnItemIsRequested() {
    MovableSource<Integer> source = new MovableSource<>(Flux.range(0, 3));
    Recorder<Integer> first = Recorder.on(source.items(), 0);
    assertThat(source.tryMove()).isTrue();

    Recorder<Integer> second = Recorder.on(source.items(), 1);

    assertThat(source.tryMove()).isFalse();
    assertThat(first.values).isEmpty();
    assertThat(second.values).containsExactly(0);
  }
}
