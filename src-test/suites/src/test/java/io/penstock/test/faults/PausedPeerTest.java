package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.inOrder;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A long {@code SIGSTOP}, under the default liveness time-out. */
@Tag("once")
@Tag("slow")
class PausedPeerTest {
  @Test
  void streamsOnEveryTransportGoOnAfterFifteenSeconds() {
    int count = Scale.of(20_000, 200);
    try (Rig rig = Rig.open(Mode.selected().get(0))) {
      List<Probe<Long>> streams = new ArrayList<>();
      for (Mode mode : Mode.selected()) {
        String address = rig.peer().serve(mode, Settings.DEFAULT, Scale.anyPort());
        rig.local().start(mode, Settings.DEFAULT);
        Endpoint endpoint = rig.local().connect(address);
        mode.verify(endpoint);
        streams.add(
            Probe.on(
                inOrder(endpoint.channel("mirror", new Source(count, 500).flux())), count / 2));
      }
      streams.forEach(stream -> stream.awaitValues(count / 2));
      try (Waits.Release paused = rig.peer().pause()) {
        streams.forEach(stream -> stream.request(Long.MAX_VALUE));
        Waits.letPass(Duration.ofSeconds(15));
        assertThat(streams).noneMatch(Probe::hasEnded);
      }
      streams.forEach(stream -> assertThat(stream.awaitComplete()).hasSize(count));
    }
  }
}
