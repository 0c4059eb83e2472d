package io.penstock.test.contract;

import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.Operation;
import io.penstock.RemoteRegion;
import io.penstock.Status;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Rig;
import java.util.List;

/** Small operations share native calls. */
class BatchingTest {
  private static final int COUNT = 100;

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void aBurstOfPutsAndMessagesTakesAFewCalls(Rig rig) {
    // A thread that spins would add as many polls as the peer takes time.
    Endpoint endpoint = rig.connect(builder -> builder.idle(IdlePolicy.NEVER_SPIN));
    RemoteRegion remote = rig.attach(64);
    for (Operation operation :
        List.of(Operation.put(remote, 0, new byte[64]), Operation.send(1, new byte[64]))) {
      long before = rig.stats().nativeCalls();
      assertThat(
              onLoop(
                  endpoint,
                  () -> range(COUNT).stream().map(i -> endpoint.tryPost(operation)).toList()))
          .doesNotContain(Status.NO_RESOURCE);
      await(endpoint.flush());
      assertThat(rig.stats().nativeCalls() - before).as("%s", operation).isBetween(1L, COUNT / 4L);
    }
  }
}
