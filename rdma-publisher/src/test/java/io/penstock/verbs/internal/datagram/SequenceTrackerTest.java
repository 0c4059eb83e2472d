package io.penstock.verbs.internal.datagram;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SequenceTrackerTest {
  @Test
  void agreesWithARecordOfEveryNumber() {
    for (int seed = 0; seed < 20; seed++) {
      Random random = new Random(seed);
      long next = (1L << 32) - 5000;
      SequenceTracker sequence = new SequenceTracker("sender", next);
      TreeMap<Long, Boolean> all = new TreeMap<>();
      for (int step = 0; step < 3000; step++) {
        SequenceTracker.Verdict expected = SequenceTracker.Verdict.NEW;
        if (!all.isEmpty() && next <= all.lastKey() - SequenceTracker.HISTORY) {
          expected = SequenceTracker.Verdict.UNKNOWN;
        } else if (all.containsKey(next)) {
          expected =
              all.get(next) ? SequenceTracker.Verdict.RECEIVED : SequenceTracker.Verdict.DROPPED;
        }
        assertThat(sequence.lookUp(next)).isEqualTo(expected);
        if (expected == SequenceTracker.Verdict.NEW) {
          all.put(next, random.nextBoolean());
          sequence.record(next, all.get(next));
        }
        int reach = random.nextInt(20) == 0 ? SequenceTracker.HISTORY + 8 : 8;
        int jump = random.nextInt(4) == 0 ? reach - random.nextInt(8) : random.nextInt(reach);
        next = all.lastKey() + (random.nextBoolean() ? jump : -jump);
      }
      assertThat(sequence.missing()).isEqualTo(all.lastKey() - all.firstKey() + 1 - all.size());
    }
  }
}
