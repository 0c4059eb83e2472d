package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Bytes;
import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Listener;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A server with a heap of 128 MiB and the default settings, which exits if it ever runs out. */
@Tag("slow")
@Tag("once")
class SmallHeapTest {
  private static final long BUDGET = 32 * MIB;

  private static void useSmallServer(Rig rig) {
    rig.useOwnPeer(
        List.of(), "-Xmx128m", "-XX:-UseSerialGC", "-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError");
  }

  private static List<Endpoint> connect(Rig rig, int clients) {
    return Stream.generate(() -> rig.local().connect(rig.address())).limit(clients).toList();
  }

  /**
   * Serves short items and then 100 of 2 MiB, and a last one that says how many of those were ever
   * pulled and unsent.
   */
  private static Flux<byte[]> chunks(Endpoint to, int shortItems) {
    long sentBefore = to.stats().bytes(Kind.SEND);
    AtomicLong most = new AtomicLong();
    return Flux.range(0, shortItems + 101)
        .hide()
        .map(
            number -> {
              long pulled = number - shortItems + 1L;
              if (pulled <= 0) {
                return new byte[16];
              }
              if (pulled > 100) {
                return numbered(most.get(), 8);
              }
              most.accumulateAndGet(
                  pulled - (to.stats().bytes(Kind.SEND) - sentBefore) / (2 * MIB), Math::max);
              return new byte[2 * MIB];
            });
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void aShortHeaderDoesNotBringABatchOfChunks(Rig rig) {
    useSmallServer(rig);
    Endpoint endpoint =
        rig.connect(
            builder ->
                builder
                    .onStream(
                        "chunks",
                        Payloads::readLong,
                        Payloads.ARRAYS,
                        (from, count) -> chunks(from, count.intValue()))
                    .onStream("arrays", (from, message) -> chunks(from, message[0] * 1000)));
    assertThat(numberOf(await(endpoint.stream("chunks", 1L, LONGS, Bytes::toArray).last())))
        .isBetween(1L, 8L);
    assertThat(numberOf(await(endpoint.stream("arrays", new byte[] {5}).last())))
        .isBetween(1L, 32L);

    rig.tell(
        side ->
            side.watch(
                "sent", side.endpoint().send(1, chunks(side.endpoint(), 1), Payloads.ARRAYS)));
    assertThat(numberOf(await(endpoint.receive(1).take(102).last()))).isBetween(1L, 8L);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void fiftyClientsMakeFourLargeRequestsEach(Rig rig) {
    useSmallServer(rig);
    rig.connect();
    Flux<Long> replies =
        Flux.fromIterable(connect(rig, 50))
            .flatMap(
                client ->
                    Flux.range(0, 4)
                        .flatMap(number -> client.request("echo", numbered(number, MIB))))
            .map(Payloads::numberOf);
    assertThat(await(replies.count())).isEqualTo(200);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void requestsToASlowHandlerStayWithinTheBudgetAndAreCounted(Rig rig) {
    useSmallServer(rig);
    Endpoint endpoint =
        rig.connect(
            Settings.DEFAULT,
            builder -> {
              AtomicLong holding = new AtomicLong();
              // The reply says what the node counted, or -1 if that was less than its handlers
              // held.
              builder.onRequest(
                  "slow",
                  (from, message) -> {
                    long atLeast = (holding.incrementAndGet() - 1) * MIB;
                    long held = from.node().stats().heldBytes();
                    return Mono.delay(Duration.ofMillis(10), from.scheduler())
                        .map(
                            late ->
                                numbered(held < atLeast || message.length != MIB ? -1 : held, 8))
                        .doOnNext(reply -> holding.decrementAndGet());
                  });
            });
    byte[] request = new byte[MIB];
    List<Long> held =
        await(
            Flux.range(0, 600)
                .flatMap(call -> endpoint.request("slow", request), 600)
                .map(Payloads::numberOf)
                .collectList());
    assertThat(held).hasSize(600).allMatch(bytes -> bytes >= MIB && bytes <= BUDGET / 2);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void clientsThatLeaveUnreadMessagesDoNotStopTheServer(Rig rig) {
    useSmallServer(rig);
    Mode mode = rig.mode();
    String address =
        rig.ask(
            side ->
                side.keep(
                        Listener.class,
                        await(side.start(mode, Settings.DEFAULT).listen(Scale.anyPort())))
                    .address());
    rig.start(Settings.DEFAULT);
    long most = 0;
    for (int client = 0; client < 50; client++) {
      Endpoint endpoint = rig.local().connect(address);
      await(
          Flux.range(0, 16)
              .flatMap(id -> endpoint.send(id, Flux.just(new byte[1000]).repeat(249)))
              .then(endpoint.closeGracefully()));
      most = Math.max(most, rig.ask(side -> side.node().stats().heldBytes()));
      Endpoint caller = rig.local().connect(address);
      assertThat(numberOf(await(caller.request("echo", numbered(client, MIB))))).isEqualTo(client);
      await(caller.closeGracefully());
    }
    assertThat(most).isBetween(2 * BUDGET, 3 * BUDGET + 4 * MIB);
    assertThat(rig.peer().logLines())
        .anyMatch(line -> line.contains("ended endpoints are dropped"));
  }
}
