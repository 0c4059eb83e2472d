package io.penstock.test.verbs.device;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.until;
import static io.penstock.test.verbs.device.DatagramCases.SECRET;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.verbs.Datagram;
import io.penstock.verbs.DatagramStats;
import io.penstock.verbs.MulticastReceiver;
import io.penstock.verbs.MulticastSender;
import java.util.List;
import java.util.Set;
import reactor.core.publisher.Flux;

/** One sender, and receivers in other processes. */
class MulticastCases {
  static final String GROUP = Scale.HOST.contains(":") ? "ff05::7e57" : "239.255.71.1";
  private static final int BATCH = 50;

  private static Flux<byte[]> batch(int index) {
    return Flux.range(index * BATCH, BATCH).map(number -> numbered(number, 500));
  }

  @OnEachTransport(Mode.VERBS)
  void aSenderReachesTwoProcessesAndOneLeavingDoesNotDisturbTheOther(Rig rig) {
    Peer leaver = rig.peer();
    Peer stayer = rig.spawn(List.of());
    for (Peer peer : List.of(leaver, stayer)) {
      peer.tell(
          side -> {
            Node node = side.start(Mode.VERBS, SECRET);
            MulticastReceiver member = await(MulticastReceiver.join(node, GROUP, Scale.HOST));
            side.keep(MulticastReceiver.class, member);
            side.watch("group", inOrder(member.receive(3).map(Datagram::message)));
          });
    }
    MulticastSender sender = await(MulticastSender.join(rig.start(SECRET), GROUP, Scale.HOST));
    String from = sender.address();

    await(sender.send(3, batch(0)));
    stayer.tell(side -> side.probe("group").awaitValues(BATCH));
    leaver.tell(
        side -> {
          side.probe("group").awaitValues(BATCH);
          side.kept(MulticastReceiver.class).close();
          side.probe("group").awaitComplete();
        });
    await(sender.send(3, batch(1)));

    stayer.tell(
        side -> {
          side.probe("group").awaitValues(2 * BATCH);
          DatagramStats stats = await(side.kept(MulticastReceiver.class).stats());
          assertThat(stats.dropped() + stats.missing() + stats.duplicates()).isZero();
          assertThat(stats.senders())
              .extracting(DatagramStats.Sender::address)
              .containsExactly(from);
        });
    long got = leaver.ask(side -> await(side.kept(MulticastReceiver.class).stats()).received());
    assertThat(got).isEqualTo(BATCH);
  }

  @OnEachTransport(Mode.VERBS)
  void messagesWithoutAValidTagAreDroppedAndCounted(Rig rig) {
    MulticastReceiver member = await(MulticastReceiver.join(rig.start(SECRET), GROUP, Scale.HOST));
    Probe<String> texts = Probe.on(member.receive(1).map(datagram -> text(datagram.message())));
    Settings other = builder -> builder.secret(utf8("some other secret"));

    for (Settings settings : List.of(Settings.DEFAULT, other, SECRET)) {
      MulticastSender sender = await(MulticastSender.join(rig.start(settings), GROUP, Scale.HOST));
      await(sender.send(1, utf8(settings.equals(SECRET) ? "genuine" : "forged")));
    }

    assertThat(texts.awaitValues(1)).containsExactly("genuine");
    assertThat(await(member.stats()).unauthenticated()).isEqualTo(2);
  }

  @OnEachTransport(Mode.VERBS)
  void cancellingLeavesTheGroup(Rig rig) {
    Node node = rig.start(SECRET);
    MulticastSender sender = await(MulticastSender.join(node, GROUP, Scale.HOST));
    Set<String> before = Resources.descriptors();
    Probe<Datagram> member = Probe.on(MulticastReceiver.receive(node, GROUP, Scale.HOST, 1));
    until(
        "the member to hear",
        () -> {
          await(sender.send(1, new byte[1]));
          return member.count() > 0;
        });
    assertThat(Resources.descriptors()).hasSizeGreaterThan(before.size());

    member.cancel();
    MulticastReceiver.join(node, GROUP, Scale.HOST).subscribe().dispose();

    await(sender.stats());
    eventually(() -> assertThat(Resources.descriptors()).isEqualTo(before));
  }
}
