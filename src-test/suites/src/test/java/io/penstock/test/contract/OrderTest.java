package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.ARRAYS;
import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Scale.KIB;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Completion;
import io.penstock.Endpoint;
import io.penstock.Operation;
import io.penstock.PenstockException.Reason;
import io.penstock.Region;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.Slice;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Waits;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The order within a lane, and what puts, flushes and fences make visible. */
class OrderTest {
  @OnEachTransport
  void messagesOfEachIdArriveInOrderOnceAndWhole(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(16 * KIB));
    int count = Scale.of(3000, 60);
    List<Integer> ids = List.of(0, 1, 200);
    rig.tell(
        side -> ids.forEach(id -> side.watch("id " + id, inOrder(side.endpoint().receive(id)))));
    await(
        Flux.fromIterable(ids)
            .flatMap(id -> endpoint.send(id, Flux.range(0, count).map(OrderTest::ofMixedLength)))
            .then(endpoint.closeGracefully()));
    for (int id : ids) {
      int received = rig.ask(side -> side.probe("id " + id).awaitComplete().size());
      assertThat(received).isEqualTo(count);
    }
  }

  /** Mostly small, with now and then one beyond the window. */
  private static byte[] ofMixedLength(int number) {
    return numbered(number, 8 + number * 7919 % (number % 20 == 0 ? 40_000 : 700));
  }

  @OnEachTransport
  void separateSendsOfEveryFormKeepTheirOrder(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(16 * KIB));
    int count = Scale.of(300, 30);
    Region memory = rig.local().allocate(count * 40_008L);
    List<Probe<Void>> sends = new ArrayList<>();
    for (int number = 0; number < count; number++) {
      byte[] message = ofMixedLength(number);
      Slice slice = memory.slice(number * 40_008L, message.length);
      slice.put(0, message);
      sends.add(
          Probe.on(
              switch (number % 3) {
                case 0 -> endpoint.send(1, message);
                case 1 -> endpoint.send(1, slice);
                default -> endpoint.send(1, Mono.just(message), ARRAYS).then();
              }));
      if (number % 3 == 2) {
        // A publisher's message joins the lane when it is emitted, not when it is subscribed to.
        rig.tell(
            side -> await(side.endpoint().receive(1).take(3).doOnNext(m -> count(side, m)).then()));
        sends.get(number).awaitComplete();
      }
    }
    sends.forEach(Probe::awaitComplete);
    long received = rig.ask(side -> side.kept(AtomicLong.class).get());
    assertThat(received).isEqualTo(count);
  }

  private static void count(Side side, byte[] message) {
    long number = numberOf(message);
    AtomicLong next =
        number == 0 ? side.keep(AtomicLong.class, new AtomicLong()) : side.kept(AtomicLong.class);
    assertThat(number).isEqualTo(next.getAndIncrement());
  }

  @OnEachTransport
  void oneSidedOperationsStartInOrder(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = 3 * endpoint.capabilities().maxBcopy();
    RemoteRegion remote = rig.attach(size);
    Region large = rig.local().regionOf(pattern(1, size));
    int rounds = Scale.of(200, 5);
    Region results = rig.local().allocate(8L * rounds);
    List<Operation> operations = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      Collections.addAll(
          operations,
          Operation.put(remote, 0, large),
          Operation.put(remote, size - 8, (long) round, LONGS),
          Operation.get(remote, size - 8, results.slice(8L * round, 8)),
          Operation.fence());
    }
    assertThat(await(endpoint.submit(Flux.fromIterable(operations)).all(Completion::isSuccess)))
        .isTrue();
    assertThat(range(rounds).stream().map(round -> results.getLong(8 * round)))
        .isEqualTo(range(rounds));
  }

  @OnEachTransport
  void aMessageAfterAPutFindsTheBytesAtEverySize(Rig rig) {
    Endpoint endpoint = rig.connect();
    announcePuts(rig, (remote, data, note) -> remote.put(0, data).then(endpoint.send(1, note)));
  }

  @OnEachTransport
  void aFenceOrdersAPutBeforeAMessage(Rig rig) {
    Endpoint endpoint = rig.connect();
    announcePuts(
        rig,
        (remote, data, note) ->
            endpoint
                .submit(
                    Flux.just(
                        Operation.put(remote, 0, data), Operation.fence(), Operation.send(1, note)))
                .then());
  }

  private interface Announcement {
    Mono<Void> putAndSend(RemoteRegion remote, Slice data, byte[] note);
  }

  /** The peer compares its region on the progress thread, the moment that a note arrives. */
  private static void announcePuts(Rig rig, Announcement announcement) {
    List<Integer> lengths = Sweeps.lengths(rig.local().endpoint().capabilities());
    RemoteRegion remote = rig.attach(Collections.max(lengths));
    Region source = rig.local().allocate(remote.size());
    rig.tell(
        side ->
            side.watch(
                "seen",
                side.endpoint()
                    .receive(1, note -> ByteBuffer.wrap(note.toArray()).getInt())
                    .map(n -> Arrays.equals(side.region().slice(0, n).toArray(), pattern(n, n)))));
    int sent = 0;
    for (int length : lengths) {
      source.put(0, pattern(length, length));
      byte[] note = ByteBuffer.allocate(4).putInt(length).array();
      await(announcement.putAndSend(remote, source.slice(0, length), note));
      int index = sent++;
      Object seen = rig.ask(side -> side.probe("seen").awaitValues(index + 1).get(index));
      assertThat(seen).as("the receiver saw a put of %d bytes", length).isEqualTo(true);
    }
  }

  @OnEachTransport
  void aFenceKeepsAPutFromPassingAGet(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = Scale.of(4 * MIB, 200 * KIB);
    RemoteRegion remote = rig.attach(side -> side.regionOf(pattern(1, size)));
    Region target = rig.local().allocate(size);
    Flux<Operation> operations =
        Flux.just(
            Operation.get(remote, 0, target),
            Operation.fence(),
            Operation.put(remote, size - 8, 42L, LONGS));
    assertThat(await(endpoint.submit(operations).all(Completion::isSuccess))).isTrue();
    Payloads.assertSame(target.toArray(), pattern(1, size), "the get");
    assertThat(await(remote.get(size - 8, 8, Payloads::readLong))).isEqualTo(42);
  }

  @OnEachTransport
  void flushWaitsForEarlierPutsAndMessagesButNotForAConsumer(Rig rig) {
    Endpoint endpoint = rig.connect();
    int size = Scale.of(8 * MIB, 300 * KIB);
    RemoteRegion remote = rig.attach(size);
    Probe<Void> put = Probe.on(remote.put(0, rig.local().regionOf(pattern(1, size))));
    for (int number = 0; number < 50; number++) {
      Probe.on(endpoint.send(1, numbered(number, 1000)));
    }
    assertThat(await(endpoint.flush().then(Mono.fromCallable(put::hasEnded)))).isTrue();

    // An abort drops whatever has not reached the peer.
    endpoint.close();
    rig.tell(
        side -> {
          Payloads.assertSame(side.region().toArray(), pattern(1, size), "the put");
          Probe<Long> messages = Probe.on(inOrder(side.endpoint().receive(1)));
          assertReason(messages.awaitError(), Reason.PEER_LOST);
          assertThat(messages.count()).isEqualTo(50);
        });
  }

  @OnEachTransport({Mode.CMA_DENIED, Mode.TCP, Mode.TLS})
  void flushDoesNotCompleteWhileThePeerCannotTakeAPut(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    Probe<Void> flush;
    try (Waits.Release held = rig.holdPeer()) {
      Probe.on(remote.put(0, 7L, LONGS));
      flush = Probe.on(endpoint.flush());
      await(Mono.delay(Duration.ofMillis(50), endpoint.scheduler()));
      assertThat(flush.hasEnded()).isFalse();
    }
    flush.awaitComplete();
    long word = rig.ask(side -> side.region().getLong(0));
    assertThat(word).isEqualTo(7);
  }

  @OnEachTransport
  void flushAndFenceDoNotWaitForMessagesWithoutCredit(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.window(4 * KIB));
    RemoteRegion remote = rig.attach(8);
    await(endpoint.send(1, new byte[3000]));
    Probe<Void> blocked = Probe.on(endpoint.send(1, new byte[3000]));
    Probe<Void> large = Probe.on(endpoint.send(2, new byte[10_000]));
    await(endpoint.flush());
    Flux<Operation> fenced = Flux.just(Operation.fence(), Operation.put(remote, 0, 1L, LONGS));
    assertThat(await(endpoint.submit(fenced).all(Completion::isSuccess))).isTrue();
    assertThat(blocked.hasEnded()).isFalse();
    assertThat(large.hasEnded()).isFalse();
    rig.tell(
        side ->
            side.watch("all", side.endpoint().receive(1).mergeWith(side.endpoint().receive(2))));
    blocked.awaitComplete();
    large.awaitComplete();
  }

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED})
  void aFenceHoldsAPutBackUntilAnEarlierMessageHasArrived(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(side -> side.allocate(8, RegionOption.shared()));
    Probe<Completion> completions;
    try (Waits.Release held = rig.holdPeer()) {
      completions =
          Probe.on(
              endpoint.submit(
                  Flux.just(
                      Operation.send(1, new byte[8]),
                      Operation.fence(),
                      Operation.put(remote, 0, 7L, LONGS))));
      // Nobody waits for the fence itself.
      completions.awaitValues(2);
      await(Mono.delay(Duration.ofMillis(20), endpoint.scheduler()));
      rig.tell(side -> assertThat(side.region().getLong(0)).isZero());
    }
    assertThat(completions.awaitComplete()).hasSize(3).allMatch(Completion::isSuccess);
    rig.tell(side -> assertThat(side.region().getLong(0)).isEqualTo(7));
  }
}
