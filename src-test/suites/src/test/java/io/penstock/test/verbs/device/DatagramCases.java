package io.penstock.test.verbs.device;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.assertSame;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import io.penstock.verbs.Datagram;
import io.penstock.verbs.DatagramStats;
import io.penstock.verbs.Datagrams;
import java.util.List;
import reactor.core.publisher.Flux;

/** Datagrams between two processes. */
class DatagramCases {
  static final Settings SECRET = builder -> builder.secret(utf8("the tests' secret"));

  /** Binds a port in the peer, which it keeps, and returns its address. */
  private static String bindInPeer(Rig rig, Settings settings) {
    return rig.ask(
        side -> {
          Node node = side.start(Mode.VERBS, settings);
          return side.keep(Datagrams.class, await(Datagrams.bind(node, Scale.HOST))).address();
        });
  }

  private static Datagrams bind(Rig rig, Settings settings) {
    return await(Datagrams.bind(rig.start(settings), Scale.anyPort()));
  }

  @OnEachTransport(Mode.VERBS)
  void messagesUpToTheLimitArriveByIdWithAnAddressThatTakesTheAnswer(Rig rig) {
    String peer = bindInPeer(rig, SECRET);
    rig.tell(
        side -> {
          Datagrams port = side.kept(Datagrams.class);
          side.watch(
              "echo", port.receive(7).concatMap(in -> port.send(in.sender(), 8, in.message())));
        });
    Datagrams port = bind(rig, SECRET);
    Probe<Datagram> answers = Probe.on(port.receive(8));
    int limit = port.maxMessageSize();
    List<Integer> sizes = List.of(0, 1, 199, 200, 201, limit - 1, limit);

    await(port.send(peer, 9, utf8("for another id")));
    await(port.send(peer, 7, Flux.fromIterable(sizes).map(size -> pattern(size, size))));

    List<Datagram> echoed = answers.awaitValues(sizes.size());
    for (int index = 0; index < sizes.size(); index++) {
      Datagram answer = echoed.get(index);
      assertSame(answer.message(), pattern(sizes.get(index), sizes.get(index)), "the answer");
      assertThat(answer.sender()).isEqualTo(peer);
      assertThat(answer.id()).isEqualTo(8);
      assertThat(answer.sequence()).isEqualTo(index);
    }
    assertThat(assertFails(port.send(peer, 7, new byte[limit + 1]), Reason.TOO_LARGE))
        .contains("at most " + limit + " bytes");
    assertFails(port.send(peer, 7, Flux.just(new byte[limit + 1])), Reason.TOO_LARGE);
    port.close();
    answers.awaitComplete();
    assertFails(port.send(peer, 7, new byte[1]), Reason.CLOSED);
  }

  /** The stopped peer overruns its queue pair, and the running one its window. */
  @OnEachTransport(Mode.VERBS)
  void afterAnOverrunReceivedPlusLostEqualsTheSpan(Rig rig) {
    String peer = bindInPeer(rig, builder -> builder.window(4096));
    Datagrams port = bind(rig, builder -> builder.sendQueueDepth(4));
    await(port.send(peer, 1, numbered(0, 64)));
    Waits.Release paused = rig.peer().pause();
    try {
      await(port.send(peer, 1, Flux.range(1, 500).map(number -> numbered(number, 64))));
    } finally {
      paused.close();
    }
    until(
        "a message after the gap",
        () -> {
          await(port.send(peer, 2, new byte[8]));
          return rig.ask(side -> await(side.kept(Datagrams.class).stats()).missing() > 0);
        });
    DatagramStats sent = await(port.stats());
    assertThat(sent.noResourceCount()).isPositive();
    assertThat(sent.pendingDepth()).isZero();

    long last = sent.sent() - 1;
    rig.tell(
        side -> {
          Datagrams here = side.kept(Datagrams.class);
          until("the last message", () -> await(here.stats()).senders().get(0).last() == last);
          DatagramStats stats = await(here.stats());
          long lost = here.losses().blockFirst(Scale.TIMEOUT);
          here.close();
          long delivered = await(here.receive(1).concatWith(here.receive(2)).count());

          assertThat(stats.dropped()).isPositive();
          assertThat(stats.senders().get(0).first()).isZero();
          assertThat(stats.received()).isEqualTo(delivered);
          assertThat(lost).isEqualTo(stats.dropped() + stats.missing());
          assertThat(delivered + lost).isEqualTo(last + 1);
        });
  }

  @OnEachTransport(Mode.VERBS)
  void aWrongSecretOrAnEmptyPortIsRejected(Rig rig) {
    String peer = bindInPeer(rig, SECRET);
    Datagrams stranger = bind(rig, builder -> builder.secret(utf8("some other secret")));

    assertThat(assertFails(stranger.send(peer, 1, new byte[1]), Reason.REJECTED))
        .contains("another secret");
    long counted = rig.ask(side -> await(side.kept(Datagrams.class).stats()).unauthenticated());
    assertThat(counted).isEqualTo(1);

    rig.tell(
        side -> {
          side.kept(Datagrams.class).close();
          await(side.kept(Datagrams.class).stats());
        });
    assertThat(assertFails(stranger.send(peer, 1, new byte[1]), Reason.REJECTED))
        .contains("nothing is bound there");
  }

  @OnEachTransport(Mode.VERBS)
  void aPortUsesItsNodesOwnSecretAndNoAcceptedOne(Rig rig) {
    byte[] accepted = utf8("for connections only");
    String port =
        bind(rig, builder -> SECRET.applyTo(builder.acceptSecret("guest", accepted))).address();
    try (Node guest = Mode.VERBS.node(builder -> builder.secret(accepted));
        Node member = Mode.VERBS.node(SECRET)) {
      assertFails(
          await(Datagrams.bind(guest, Scale.anyPort())).send(port, 1, new byte[1]),
          Reason.REJECTED);
      await(await(Datagrams.bind(member, Scale.anyPort())).send(port, 1, new byte[1]));
    }
  }

  @OnEachTransport(Mode.VERBS)
  void bindingNeedsASecretOrInsecureAndAFreeAddressOfADevice(Rig rig) {
    try (Node guarded = Node.builder().transports("verbs").build()) {
      assertThat(assertFails(Datagrams.bind(guarded, Scale.HOST), Reason.INVALID_ARGUMENT))
          .contains("secret(", "insecure()");
    }
    Datagrams port = bind(rig, Settings.DEFAULT);
    Node node = rig.local().node();
    assertThat(assertFails(Datagrams.bind(node, port.address()), Reason.BIND_FAILED))
        .contains(port.address());
    assertFails(Datagrams.bind(node, "127.0.0.1:0"), Reason.BIND_FAILED);
    assertFails(Datagrams.bind(node, "0.0.0.0:0"), Reason.BIND_FAILED);

    Probe<Datagram> receiving = Probe.on(port.receive(1));
    node.close();
    receiving.awaitComplete();
    assertFails(Datagrams.bind(node, Scale.HOST), Reason.CLOSED);
  }
}
