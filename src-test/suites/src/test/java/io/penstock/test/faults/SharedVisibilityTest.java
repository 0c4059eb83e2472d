package io.penstock.test.faults;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.MutableBytes;
import io.penstock.Operation;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.Status;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** A processor lets a load pass an earlier store, which a put that has completed must not allow. */
class SharedVisibilityTest {
  private static final int ROUNDS = 500_000;

  /** Puts 1, 2, 3 and so on to the other side's word, and returns what its own held after each. */
  private static int[] putThenRead(Endpoint endpoint, Region own, Region other, CyclicBarrier start)
      throws Exception {
    byte[] word = new byte[Long.BYTES];
    MutableBytes value = MutableBytes.wrap(word);
    Operation put = Operation.put(await(endpoint.attach(other.key())), 0, word);
    start.await();
    return onLoop(
        endpoint,
        () -> {
          int[] seen = new int[ROUNDS + 1];
          for (int round = 1; round <= ROUNDS; round++) {
            value.putLong(0, round);
            if (endpoint.tryPost(put) != Status.OK) {
              throw new AssertionError("a put to a mapped region did not complete at once");
            }
            seen[round] = (int) own.getLongAcquire(0);
          }
          return seen;
        });
  }

  @OnEachTransport(Mode.CMA)
  void ofTwoSidesThatPutAndThenReadOneSeesTheOther(Rig rig) {
    rig.start(Settings.DEFAULT);
    String address = rig.local().listen(Scale.anyPort());
    rig.start(Settings.DEFAULT);
    rig.local().connect(address);
    until("both ends", () -> rig.local().endpoints().size() == 2);
    List<Endpoint> ends = rig.local().endpoints();
    for (int pass = 0; pass < Scale.repeats(10, 100); pass++) {
      try (Region first = ends.get(0).node().allocate(Long.BYTES, RegionOption.shared());
          Region second = ends.get(1).node().allocate(Long.BYTES, RegionOption.shared())) {
        CyclicBarrier start = new CyclicBarrier(2);
        Future<int[]> firstSide =
            Waits.inNewThread(() -> putThenRead(ends.get(0), first, second, start));
        int[] bySecond =
            Waits.result(Waits.inNewThread(() -> putThenRead(ends.get(1), second, first, start)));
        int[] byFirst = Waits.result(firstSide);
        // The first side missed a put, so the read after that put came later than its own put.
        assertThat(
                IntStream.rangeClosed(1, ROUNDS)
                    .filter(
                        round -> byFirst[round] < ROUNDS && bySecond[byFirst[round] + 1] < round)
                    .count())
            .as("rounds in which both read the old value")
            .isZero();
      }
    }
  }
}
