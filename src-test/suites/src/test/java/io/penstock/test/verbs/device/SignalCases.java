package io.penstock.test.verbs.device;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.verbs.device.DatagramCases.SECRET;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Commands;
import io.penstock.test.harness.Failures;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import io.penstock.verbs.Signals;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import reactor.core.publisher.Flux;

/** Acknowledged signals between two processes. */
class SignalCases {
  private static String bindInPeer(Rig rig, Settings settings) {
    return rig.ask(
        side -> {
          Node node = side.start(Mode.VERBS, settings);
          return side.keep(Signals.class, await(Signals.bind(node, Scale.HOST))).address();
        });
  }

  /** Returns how many ids or queue pairs the kernel holds for the threads of a process. */
  private static long held(String resource, long pid) {
    String listing =
        Commands.run(List.of("sh", "-c", "PATH=$PATH:/usr/sbin rdma resource show " + resource));
    return Pattern.compile(" pid (\\d+) ")
        .matcher(listing)
        .results()
        .filter(thread -> Files.exists(Path.of("/proc/" + pid, "task", thread.group(1))))
        .count();
  }

  @OnEachTransport(Mode.VERBS)
  void twoHundredThroughALimitOfFourArriveOnceAndLeaveNothingBehind(Rig rig) {
    String peer = bindInPeer(rig, SECRET);
    Signals port = await(Signals.bind(rig.start(SECRET), Scale.HOST, 4));
    Set<String> descriptors = Resources.descriptors();
    Set<String> peerDescriptors = rig.ask(side -> Resources.descriptors());
    int size = port.maxMessageSize();
    assertThat(size).isEqualTo(124);

    Probe<Void> sends =
        Probe.on(Flux.range(0, 200).flatMap(number -> port.send(peer, 5, numbered(number, size))));
    await(port.flush());

    List<Long> arrived =
        rig.ask(
            side -> {
              Signals here = side.kept(Signals.class);
              assertThat(await(here.stats()).received()).isEqualTo(200);
              return await(
                  here.receive(5).take(200).map(in -> numberOf(in.message())).collectSortedList());
            });
    assertThat(arrived).isEqualTo(Payloads.range(200));
    sends.awaitComplete();
    assertThat(await(port.stats()).noResourceCount()).isPositive();
    assertThat(Resources.descriptors()).isEqualTo(descriptors);
    assertThat(rig.<Set<String>>ask(side -> Resources.descriptors())).isEqualTo(peerDescriptors);
    for (long pid : List.of(ProcessHandle.current().pid(), rig.peer().pid())) {
      assertThat(held("cm_id", pid)).as("ids beside the listener's").isEqualTo(1);
      assertThat(held("qp", pid)).as("queue pairs").isZero();
    }
  }

  @OnEachTransport(Mode.VERBS)
  void rejectionsSayWhy(Rig rig) {
    String peer = bindInPeer(rig, builder -> builder.window(4096));
    Signals port = await(Signals.bind(rig.start(Settings.DEFAULT), Scale.HOST));
    assertThat(assertFails(port.send(peer, 1, new byte[141]), Reason.TOO_LARGE))
        .contains("at most 140 bytes");

    Flux<Void> tooMany = Flux.range(0, 100).concatMap(number -> port.send(peer, 1, new byte[140]));
    assertThat(assertFails(tooMany, Reason.REJECTED)).contains("window for id 1 is full");
    await(port.send(peer, 2, new byte[0]));
    rig.tell(side -> side.kept(Signals.class).receive(1).blockFirst(Scale.TIMEOUT));
    await(port.send(peer, 1, new byte[140]));

    Signals stranger = await(Signals.bind(rig.start(SECRET), Scale.HOST));
    assertThat(assertFails(stranger.send(peer, 2, new byte[1]), Reason.REJECTED))
        .contains("another secret");
    rig.tell(side -> side.node().close());
    assertThat(assertFails(port.send(peer, 2, new byte[1]), Reason.REJECTED))
        .contains("nothing is bound there");
  }

  @OnEachTransport(Mode.VERBS)
  void aSilentPeerMeansATimeOutAndWhatWaitsBehindItCanBePurged(Rig rig) {
    String peer = bindInPeer(rig, Settings.DEFAULT);
    Node hasty = rig.start(builder -> builder.connectTimeout(Duration.ofMillis(500)));
    Signals impatient = await(Signals.bind(hasty, Scale.HOST));
    Signals port = await(Signals.bind(rig.start(Settings.DEFAULT), Scale.HOST, 1));
    Probe<Void> outstanding;
    Probe<Void> flush;
    Waits.Release paused = rig.peer().pause();
    try {
      outstanding = Probe.on(port.send(peer, 1, utf8("first")));
      Probe<Void> waiting = Probe.on(port.send(peer, 2, utf8("second")));
      flush = Probe.on(port.flush());
      assertThat(await(port.stats()).pendingDepth()).isEqualTo(1);

      assertThat(await(port.purge().map(unsent -> text(unsent.message())).collectList()))
          .containsExactly("second");
      Failures.assertReason(waiting.awaitError(), Reason.CANCELLED);
      assertThat(assertFails(impatient.send(peer, 3, new byte[1]), Reason.TIMED_OUT))
          .contains("no reply within 500 ms");
      assertThat(flush.hasEnded()).isFalse();
    } finally {
      paused.close();
    }

    outstanding.awaitComplete();
    flush.awaitComplete();
    assertThat(await(port.stats()).sent()).isEqualTo(1);
  }
}
