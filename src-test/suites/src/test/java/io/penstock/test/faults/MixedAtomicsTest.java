package io.penstock.test.faults;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Completion;
import io.penstock.Operation;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

/** One word, and peers that reach it in different ways. */
class MixedAtomicsTest {
  @Test
  void incrementsFromSeveralProcessesOverDifferentTransportsLoseNothing() {
    int each = Scale.of(20_000, 100);
    List<Mode> modes =
        Stream.concat(Mode.selectedWithoutTls().stream(), Stream.of(Mode.TCP)).distinct().toList();
    try (Rig rig = Rig.open(modes.get(0))) {
      rig.start(builder -> builder.threads(2).transports("cma", "verbs", "tcp"));
      String address = rig.local().listen(Scale.anyPort());
      List<Peer> peers =
          modes.stream()
              .map(mode -> mode == rig.mode() ? rig.peer() : rig.spawn(List.of()))
              .toList();
      for (int i = 0; i < peers.size(); i++) {
        Mode mode = modes.get(i);
        assertThat(Traffic.connect(peers.get(i), mode, Settings.DEFAULT, address))
            .isEqualTo(mode.transport());
      }
      for (Region word :
          List.of(rig.local().allocate(8), rig.local().allocate(8, RegionOption.shared()))) {
        long key = word.key();
        // Each adds for as long as it takes all to have added enough, so that they overlap.
        peers.forEach(peer -> peer.tell(side -> keepAdding(side, key)));
        peers.forEach(
            peer ->
                peer.tell(
                    side -> until("enough adds", () -> side.kept(AtomicLong.class).get() >= each)));
        long added = 0;
        for (Peer peer : peers) {
          added +=
              peer.ask(
                  side -> {
                    side.kept(AtomicBoolean.class).set(false);
                    side.probe("adds").awaitComplete();
                    return side.kept(AtomicLong.class).get();
                  });
        }
        assertThat(word.getLong(0)).isEqualTo(added);
      }
    }
  }

  private static void keepAdding(Side side, long key) {
    Operation add = Operation.fetchAdd(await(side.endpoint().attach(key)), 0, 1);
    AtomicBoolean running = side.keep(AtomicBoolean.class, new AtomicBoolean(true));
    AtomicLong added = side.keep(AtomicLong.class, new AtomicLong());
    side.watch(
        "adds",
        side.endpoint()
            .submit(Mono.just(add).repeat(running::get))
            .filter(Completion::isSuccess)
            .doOnNext(done -> added.incrementAndGet())
            .then());
  }
}
