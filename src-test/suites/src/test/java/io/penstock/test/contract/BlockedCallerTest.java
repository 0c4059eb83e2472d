package io.penstock.test.contract;

import static io.penstock.test.harness.Failures.assertReason;
import static io.penstock.test.harness.Payloads.LONGS;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.hold;
import static io.penstock.test.harness.Waits.inNewThread;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.result;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.Decoder;
import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.Operation;
import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.call.Call;
import io.penstock.call.Caller;
import io.penstock.call.Client;
import io.penstock.call.Interceptor;
import io.penstock.call.Metadata;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Payloads;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Resources;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Waits;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.NonBlocking;

/** What holds when threads of the program's block on their calls, and so may run the loop. */
class BlockedCallerTest {
  /** Callers poll even in the emulated guest, where nodes are otherwise set not to. */
  private static final Settings POLLING = builder -> builder.idle(IdlePolicy.ADAPTIVE);

  private static final int CALLS = Scale.of(2000, 20);

  private static <T> List<T> inThreads(int count, Callable<T> work) {
    return range(count).stream().map(i -> inNewThread(work)).toList().stream()
        .map(Waits::result)
        .toList();
  }

  /** Returns the thread that ran the decoder of one blocked call. */
  private static Thread decodingThread(Caller caller) {
    return await(caller.<Long, Thread>request("echo", 1L, LONGS, bytes -> Thread.currentThread()));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void aBlockedCallerGetsItsOwnReplyUnlessAHostHasTheLoop(Rig rig) {
    Endpoint endpoint = rig.connect(POLLING);
    RemoteRegion remote = rig.attach(8);
    Thread expected =
        rig.mode().isHosted() ? onLoop(endpoint, Thread::currentThread) : Thread.currentThread();
    try (Client client = endpoint.node().client(rig.address())) {
      List<Supplier<Thread>> ways =
          List.of(
              () -> decodingThread(endpoint),
              () -> decodingThread(client),
              () -> await(remote.<Thread>get(0, 8, bytes -> Thread.currentThread())));
      for (Supplier<Thread> way : ways) {
        until(
            "way " + ways.indexOf(way) + " to decode on " + expected,
            () -> Stream.generate(way).limit(100).anyMatch(expected::equals));
      }
    }
  }

  /** Notes where the code runs that is no blocked caller's own, and whether decoders overlap. */
  private static final class Witness {
    final Set<String> faults = ConcurrentHashMap.newKeySet();
    private final AtomicInteger decoding = new AtomicInteger();

    void see(String what) {
      see(what, null);
    }

    void see(String what, Thread owner) {
      if (!(Thread.currentThread() instanceof NonBlocking) && Thread.currentThread() != owner) {
        faults.add(what + " ran on another's thread");
      }
    }

    Decoder<Long> decoder(String what, Thread owner) {
      return bytes -> {
        see(what, owner);
        if (decoding.incrementAndGet() > 1) {
          faults.add("decoders overlapped");
        }
        long value = bytes.getLong(0);
        decoding.decrementAndGet();
        return value;
      };
    }

    Interceptor ofOwnCalls() {
      return new Interceptor() {
        @Override
        public <T> Publisher<T> intercept(Call call, Function<Metadata, Publisher<T>> next) {
          Thread owner = Thread.currentThread();
          return Flux.from(next.apply(call.metadata()))
              .doOnEach(signal -> see("an interceptor", owner));
        }
      };
    }
  }

  @OnEachTransport
  void aBlockedCallerRunsNoCodeButItsOwnCalls(Rig rig) {
    for (boolean intercepted : List.of(false, true)) {
      Witness witness = new Witness();
      Endpoint endpoint =
          rig.connect(
              builder -> {
                POLLING.applyTo(builder);
                builder.onRequest(
                    "back",
                    witness.decoder("a handler's decoder", null),
                    LONGS,
                    (peer, n) -> Mono.just(n).doOnNext(same -> witness.see("a handler")));
                if (intercepted) {
                  builder.interceptOutgoing(witness.ofOwnCalls());
                }
              },
              POLLING);
      RemoteRegion remote = rig.attach(8);
      AtomicBoolean stop = new AtomicBoolean();
      List<Future<Long>> callers =
          range(3).stream()
              .map(kind -> inNewThread(() -> blockUntil(stop, endpoint, remote, witness, kind)))
              .toList();
      try {
        otherWork(rig, endpoint, witness);
      } finally {
        stop.set(true);
      }
      callers.forEach(caller -> assertThat(result(caller)).isPositive());
      assertThat(witness.faults).isEmpty();
      endpoint.node().close();
      rig.tell(side -> side.node().close());
    }
  }

  private static long blockUntil(
      AtomicBoolean stop, Endpoint endpoint, RemoteRegion remote, Witness witness, long kind) {
    Decoder<Long> own = witness.decoder("a caller's decoder", Thread.currentThread());
    long n = 0;
    do {
      if (kind == 0) {
        assertThat(numberOf(await(endpoint.request("echo", numbered(n, n % 50 == 0 ? 70_000 : 8)))))
            .isEqualTo(n);
      } else if (kind == 1) {
        assertThat(await(endpoint.request("echo", n, LONGS, own))).isEqualTo(n);
      } else {
        await(remote.put(0, n, LONGS));
        assertThat(await(remote.get(0, 8, own))).isEqualTo(n);
      }
      n++;
    } while (!stop.get());
    return n;
  }

  /** Each piece comes alone, so that it finds the loop with the callers. */
  private static void otherWork(Rig rig, Endpoint endpoint, Witness witness) {
    Probe<Long> messages =
        Probe.on(
            endpoint
                .receive(1, witness.decoder("a message's decoder", null))
                .doOnNext(n -> witness.see("a subscriber")));
    int rounds = Scale.of(100, 2);
    for (int round = 0; round < rounds; round++) {
      rig.tell(side -> await(side.endpoint().request("back", 1L, LONGS, Payloads::readLong)));
      rig.tell(side -> await(side.endpoint().send(1, numbered(1, 8))));
      List<Publisher<?>> work =
          List.of(
              endpoint.request("echo", new byte[8]),
              endpoint.request("echo", 1L, LONGS, witness.decoder("another call's decoder", null)),
              endpoint.request("nowhere", new byte[8]),
              endpoint.stream("numbers", Side.numbers(2, 8)),
              endpoint.channel(
                  "mirror", Flux.just(new byte[8]).doOnRequest(n -> witness.see("a source"))),
              endpoint.flush(),
              endpoint.pending().whenReady(Operation.send(2, new byte[8])),
              Mono.just(1).publishOn(endpoint.scheduler()));
      for (Publisher<?> each : work) {
        Probe.on(Flux.from(each).doOnEach(signal -> witness.see("work " + work.indexOf(each))))
            .awaitEnd();
      }
    }
    messages.awaitValues(rounds);
    messages.cancel();
  }

  @OnEachTransport
  void aThreadsWorkKeepsItsOrderWhoeverStartsIt(Rig rig) {
    Endpoint endpoint = rig.connect(POLLING);
    rig.tell(side -> side.watch("numbers", inOrder(side.endpoint().receive(1))));
    SplittableRandom random = new SplittableRandom(1);
    for (long n = 0; n < CALLS; n++) {
      byte[] message = numbered(n, 8);
      switch (random.nextInt(4)) {
        case 0 -> endpoint.send(1, message).subscribe();
        case 1 -> endpoint.scheduler().schedule(() -> endpoint.send(1, message).subscribe());
        default -> await(endpoint.send(1, message));
      }
    }
    int count = CALLS;
    rig.tell(side -> assertThat(side.probe("numbers").awaitValues(count)).hasSize(count));
  }

  /** A lost wake-up would wait for a heartbeat, of which there are too few for the deadline. */
  @OnEachTransport
  void whatComesAfterACallerHasLeftWakesTheProgressThread(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            POLLING,
            builder ->
                builder.onRequest(
                    "later",
                    (peer, message) -> {
                      peer.scheduler()
                          .schedule(
                              () -> peer.send(1, message).subscribe(),
                              numberOf(message) % 2,
                              TimeUnit.MILLISECONDS);
                      return Mono.just(message);
                    }));
    BlockingQueue<byte[]> unasked = new LinkedBlockingQueue<>();
    Disposable reader = endpoint.receive(1).subscribe(unasked::add);
    result(
        inNewThread(
            () -> {
              for (long n = 0; n < CALLS / 4; n++) {
                await(endpoint.request("later", numbered(n, 8)));
                assertThat(numberOf(unasked.take())).isEqualTo(n);
              }
              return 0;
            }));
    reader.dispose();
  }

  /** As above, for gets that the loop has only begun to answer when it wakes a caller. */
  @OnEachTransport({Mode.TCP, Mode.CMA_DENIED})
  void aLongGetThatComesWithACallersReplyIsAnsweredWithoutAHeartbeat(Rig rig) {
    Endpoint endpoint =
        rig.connect(
            POLLING,
            builder ->
                builder.onRequest(
                    "get",
                    (peer, message) ->
                        peer.attach(1)
                            .delayElement(Duration.ofMillis(5), peer.scheduler())
                            .doOnNext(
                                remote ->
                                    remote
                                        .get(0, 512 * Scale.KIB)
                                        .doFinally(signal -> remote.close())
                                        .then(peer.send(1, message))
                                        .subscribe())
                            .thenReturn(message)));
    rig.local().allocate(512 * Scale.KIB, RegionOption.key(1));
    Probe<byte[]> done = Probe.on(endpoint.receive(1));

    int rounds = 40;
    Future<List<byte[]>> all =
        inNewThread(
            () -> {
              for (int round = 1; round <= rounds; round++) {
                await(endpoint.request("get", new byte[1]));
                done.awaitValues(round);
              }
              return done.values();
            });

    assertThat(result(all)).hasSize(rounds);
    done.cancel();
  }

  /** The same for the timer of a deadline, which the sleeping progress thread knows nothing of. */
  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aDeadlineThatACallerHasSetStrikesWithoutAHeartbeat(Rig rig) {
    Caller within = rig.connect(POLLING).withTimeout(Duration.ofMillis(5));
    Mono<byte[]> call = within.request("echo", new byte[1]);

    // Otherwise the peer's own report of the deadline would wake it.
    try (Waits.Release held = rig.holdPeer()) {
      Future<List<Throwable>> errors =
          inNewThread(() -> range(100).stream().map(n -> catchThrowable(call::block)).toList());

      result(errors).forEach(error -> assertReason(error, Reason.TIMED_OUT));
    }
  }

  @OnEachTransport(Mode.TCP)
  void evenAfterItsNodeHasClosedABlockedCallerRunsNoCodeOfOthers(Rig rig) {
    Endpoint endpoint = rig.connect(POLLING);
    Mono<byte[]> call = endpoint.request("echo", new byte[1]);
    endpoint.node().close();
    AtomicBoolean stop = new AtomicBoolean();
    Future<Thread> caller =
        inNewThread(
            () -> {
              while (!stop.get()) {
                assertReason(catchThrowable(call::block), Reason.CLOSED);
              }
              return Thread.currentThread();
            });

    Set<Thread> signalling = new HashSet<>();
    for (int i = 0; i < 10 * CALLS; i++) {
      CompletableFuture<Thread> thread = new CompletableFuture<>();
      call.subscribe(null, error -> thread.complete(Thread.currentThread()));
      signalling.add(result(thread));
    }
    stop.set(true);

    assertThat(signalling).doesNotContain(result(caller));
  }

  @OnEachTransport
  void manyThreadsEachGetTheirOwnRepliesOfAnySize(Rig rig) {
    Endpoint endpoint = rig.connect(POLLING);
    AtomicLong numbers = new AtomicLong();
    inThreads(Scale.of(16, 3), () -> echoes(endpoint, numbers, CALLS / 8));
    assertThat(numbers).hasValue((long) Scale.of(16, 3) * (CALLS / 8));
  }

  private static int echoes(Endpoint endpoint, AtomicLong numbers, int count) {
    for (int i = 0; i < count; i++) {
      long n = numbers.getAndIncrement();
      byte[] message = numbered(n, n % 101 == 0 ? 300_000 : n % 7 == 0 ? 5000 : 8);
      Payloads.assertSame(await(endpoint.request("echo", message)), message, "echo " + n);
    }
    return count;
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  @EnabledForJreRange(min = JRE.JAVA_21)
  void virtualThreadsMayBlock(Rig rig) throws ReflectiveOperationException {
    Endpoint endpoint = rig.connect();
    AtomicLong numbers = new AtomicLong();
    ExecutorService virtual =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    range(1000).stream()
        .map(i -> virtual.submit(() -> echoes(endpoint, numbers, 10)))
        .toList()
        .forEach(Waits::result);
    assertThat(numbers).hasValue(10_000);

    // A decoder could park such a thread while it holds the loop.
    RemoteRegion shared = rig.attach(side -> side.allocate(8, RegionOption.shared()));
    Mono<Thread> decoding = shared.get(0, 8, bytes -> Thread.currentThread());
    for (int i = 0; i < 200; i++) {
      assertThat(result(virtual.submit(() -> await(decoding)))).isInstanceOf(NonBlocking.class);
    }
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void callersAndTheirPeerGetOnWithOneCpu(Rig rig) {
    Peer alone = rig.useOwnPeer(List.of("taskset", "-c", Resources.firstCpu()));
    String address = rig.serve(Settings.DEFAULT);
    Mode mode = rig.mode();
    long made =
        alone.<Long>ask(
            side -> {
              side.start(mode, Settings.DEFAULT);
              Endpoint endpoint = side.connect(address);
              AtomicLong numbers = new AtomicLong();
              inThreads(4, () -> echoes(endpoint, numbers, 500));
              return numbers.get();
            });
    assertThat(made).isEqualTo(2000);
  }

  private static Endpoint connectToSilence(Rig rig) {
    return rig.connect(
        POLLING, builder -> builder.onRequest("silence", (peer, message) -> Mono.never()));
  }

  @OnEachTransport
  void aTimeOutOrAnInterruptCancelsTheCall(Rig rig) {
    Endpoint endpoint = connectToSilence(rig);
    Mono<byte[]> call = endpoint.request("silence", new byte[1]);
    rig.settle();
    assertThatThrownBy(() -> call.block(Duration.ofMillis(1)))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("Timeout on blocking read");

    Thread.currentThread().interrupt();
    assertThatThrownBy(call::block).hasCauseInstanceOf(InterruptedException.class);
    assertThat(Thread.interrupted()).isTrue();

    for (int delay = 0; delay < Scale.of(200, 3); delay++) {
      FutureTask<Throwable> blocked = new FutureTask<>(() -> catchThrowable(call::block));
      Thread thread = new Thread(blocked);
      thread.start();
      Waits.letPass(Duration.ofNanos(2000L * delay));
      thread.interrupt();
      assertThat(result(blocked)).hasCauseInstanceOf(InterruptedException.class);
    }
    rig.roundTrip();
    rig.tell(side -> eventually(() -> assertThat(side.endpoint().stats().openStreams()).isZero()));
  }

  /** Starts callers that go on until a call fails, and returns once they are under way. */
  private static List<Future<Throwable>> callersOf(Endpoint endpoint) {
    AtomicLong made = new AtomicLong();
    List<Future<Throwable>> callers =
        range(3).stream()
            .map(
                i ->
                    inNewThread(
                        () -> catchThrowable(() -> echoes(endpoint, made, Integer.MAX_VALUE))))
            .toList();
    until("calls", () -> made.get() > Scale.of(200, 5));
    return callers;
  }

  @OnEachTransport
  void closingFailsTheCallersThatAreUnderWay(Rig rig) {
    rig.connect(POLLING);
    for (int round = 0; round < Scale.of(10, 1); round++) {
      Endpoint endpoint = rig.local().connect(rig.address());
      List<Future<Throwable>> callers = callersOf(endpoint);
      if (round % 2 == 0) {
        endpoint.close();
      } else {
        await(endpoint.closeGracefully());
      }
      callers.forEach(caller -> assertReason(result(caller), Reason.CLOSED));
    }
    List<Future<Throwable>> callers = callersOf(rig.local().connect(rig.address()));
    rig.local().node().close();
    callers.forEach(caller -> assertReason(result(caller), Reason.CLOSED));
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.VERBS})
  void aDyingPeerFailsTheCallersThatAreUnderWay(Rig rig) {
    Peer doomed = rig.useOwnPeer();
    List<Future<Throwable>> callers = callersOf(rig.connect(POLLING));
    doomed.kill();
    callers.forEach(caller -> assertReason(result(caller), Reason.PEER_LOST));
  }

  @OnEachTransport
  void aCallerSleepsWhileTheLoopIsHeld(Rig rig) {
    Endpoint endpoint = rig.connect(POLLING);
    FutureTask<byte[]> call = new FutureTask<>(() -> endpoint.request("echo", new byte[3]).block());
    Thread caller = new Thread(call);
    Waits.Release held = hold(endpoint);
    caller.start();
    until("the caller to sleep", () -> caller.getState() == Thread.State.WAITING);
    held.close();
    assertThat(result(call)).hasSize(3);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void blockingInsideADecoderFailsOnAnyThread(Rig rig) {
    Endpoint endpoint = rig.connect(POLLING);
    Decoder<Integer> blocking =
        bytes -> await(endpoint.request("echo", new byte[1]).map(reply -> reply.length));
    for (int i = 0; i < 200; i++) {
      rig.roundTrip();
      assertThat(catchThrowable(() -> await(endpoint.request("echo", 1L, LONGS, blocking))))
          .rootCause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("not supported in thread");
    }
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aThreadThatAnswersAHandlerDoesNotExplainItsFailure(Rig rig) {
    BlockingQueue<MonoSink<byte[]>> open = new LinkedBlockingQueue<>();
    Witness witness = new Witness();
    rig.connect(
        builder ->
            builder
                .onRequest("late", (peer, message) -> Mono.create(open::add))
                .onHandlerError(
                    (call, error) -> {
                      witness.see("onHandlerError");
                      return PenstockException.application(1, "no");
                    }),
        builder -> builder.maxMessageSize(1000));
    for (int i = 0; i < 20; i++) {
      rig.tell(side -> side.watch("late", side.endpoint().request("late", new byte[1])));
      until("the handler", () -> !open.isEmpty());
      open.remove().success(new byte[1001]);
      rig.tell(side -> assertReason(side.probe("late").awaitError(), Reason.APPLICATION));
    }
    assertThat(witness.faults).isEmpty();
  }

  /** A visitor leaves the run of another endpoint open, for the progress thread to go on with. */
  @OnEachTransport({Mode.CMA, Mode.TCP})
  void aDecoderMayFeedAnotherEndpointsSource(Rig rig) {
    Endpoint asked = rig.connect(POLLING);
    Endpoint fed = rig.connectAgain();
    rig.tell(side -> side.watch("numbers", side.endpoint().receive(1, Payloads::readLong)));
    Sinks.Many<Long> sink = Sinks.many().unicast().onBackpressureBuffer();
    Probe<Void> sending = Probe.on(fed.send(1, sink.asFlux(), LONGS));
    AtomicLong next = new AtomicLong();
    Supplier<Long> emitThree =
        () -> {
          range(3).forEach(i -> sink.tryEmitNext(next.getAndIncrement()).orThrow());
          return 0L;
        };
    for (int i = 0; i < CALLS; i++) {
      await(asked.request("echo", 1L, LONGS, bytes -> emitThree.get()));
      assertThat(emitThree.get()).isZero();
    }
    sink.tryEmitComplete().orThrow();
    sending.awaitComplete();
    int count = 6 * CALLS;
    rig.tell(side -> assertThat(side.probe("numbers").awaitValues(count)).isEqualTo(range(count)));
  }
}
