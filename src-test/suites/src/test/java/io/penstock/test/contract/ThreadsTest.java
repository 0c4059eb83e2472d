package io.penstock.test.contract;

import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Payloads.range;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.eventually;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.IdlePolicy;
import io.penstock.Operation;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Source;
import io.penstock.test.harness.Waits;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Which threads may call, and which one signals. */
class ThreadsTest {
  @OnEachTransport
  void signalsComeFromTheEndpointsNonBlockingProgressThread(Rig rig) {
    Endpoint endpoint = rig.connect(builder -> builder.threads(2));
    RemoteRegion remote = rig.attach(8);
    long key = rig.ask(side -> side.region().key());
    rig.tell(side -> await(side.endpoint().send(1, new byte[1])));
    Thread progress = onLoop(endpoint, Thread::currentThread);
    assertThat(Schedulers.isNonBlockingThread(progress)).isTrue();
    assertThat(progress.isDaemon()).isTrue();
    List<Publisher<?>> work =
        List.of(
            endpoint.send(1, new byte[1]),
            endpoint.send(1, Flux.just(new byte[1]).subscribeOn(Schedulers.single())),
            endpoint.receive(1).next(),
            endpoint.request("echo", new byte[1]),
            endpoint.stream("numbers", Side.numbers(3, 8)),
            endpoint.channel("mirror", new Source(3, 8).flux().subscribeOn(Schedulers.single())),
            endpoint.attach(key),
            remote.put(0, new byte[8]),
            remote.get(0, 8),
            remote.fetchAdd(0, 1),
            endpoint.submit(Mono.just(Operation.fence())),
            endpoint.flush(),
            endpoint.closeGracefully());
    for (Publisher<?> each : work) {
      Probe<?> probe = Probe.on(each);
      probe.awaitComplete();
      assertThat(probe.threads()).as("work %d", work.indexOf(each)).containsExactly(progress);
    }
  }

  @OnEachTransport
  void endpointsAreDealtAmongTheThreads(Rig rig) {
    rig.connect(builder -> builder.threads(2));
    for (int more = 0; more < Scale.of(3, 1); more++) {
      rig.local().connect(rig.address());
    }
    assertThat(threadsOf(rig.local())).isEqualTo(2);
    rig.tell(side -> eventually(() -> assertThat(threadsOf(side)).isEqualTo(2)));
  }

  private static long threadsOf(Side side) {
    return side.endpoints().stream()
        .map(each -> onLoop(each, Thread::currentThread))
        .distinct()
        .count();
  }

  @OnEachTransport
  void anyThreadMaySubscribeAndRequest(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    int each = Scale.of(500, 10);
    Probe<Long> stream =
        Probe.on(inOrder(endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 8))), 0);
    Callable<Long> caller =
        () -> {
          for (int i = 0; i < each; i++) {
            stream.request(1);
            await(remote.fetchAdd(0, 1));
          }
          return 0L;
        };
    range(4).stream().map(i -> Waits.inNewThread(caller)).toList().forEach(Waits::result);
    stream.awaitValues(4 * each);
    assertThat(await(remote.fetchAdd(0, 0))).isEqualTo(4L * each);
    assertThat(rig.settled(stream::count)).isEqualTo(4L * each);
    stream.cancel();
  }

  @OnEachTransport
  void aCallbackThatThrowsFailsOnlyItsOwnSubscription(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(8);
    Probe<Long> bystander = Probe.on(inOrder(endpoint.receive(2)));
    rig.tell(side -> await(side.endpoint().send(1, new Source(2, 8).flux())));
    List<Publisher<?>> work =
        List.of(
            endpoint.receive(1),
            endpoint.stream("numbers", Side.numbers(Source.ENDLESS, 8)),
            endpoint.submit(Mono.just(Operation.fetchAdd(remote, 0, 0)).repeat()),
            endpoint.request("echo", new byte[1]),
            remote.get(0, 8),
            remote.put(0, new byte[8]));
    for (Publisher<?> each : work) {
      Thrower thrower = new Thrower();
      each.subscribe(thrower);
      until("the subscriber has thrown", () -> thrower.calls.get() > 0);
      rig.settle();
      assertThat(thrower.calls).as("signals to work %d", work.indexOf(each)).hasValue(1);
    }
    endpoint.scheduler().schedule(new Thrower()::onComplete);

    assertThat(numberOf(await(endpoint.receive(1).next()))).isEqualTo(1);
    rig.tell(side -> await(side.endpoint().send(2, numbered(0, 8))));
    assertThat(bystander.awaitValues(1)).containsExactly(0L);
  }

  private static final class Thrower implements CoreSubscriber<Object> {
    private final AtomicInteger calls = new AtomicInteger();

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Object value) {
      onComplete();
    }

    @Override
    public void onError(Throwable error) {}

    @Override
    public void onComplete() {
      calls.incrementAndGet();
      throw new IllegalStateException("thrown on purpose by a test");
    }
  }

  @OnEachTransport
  void longChainsOfOperationsDoNotGrowTheStack(Rig rig) {
    Endpoint endpoint = rig.connect();
    RemoteRegion remote = rig.attach(side -> side.allocate(8, RegionOption.shared()));
    rig.tell(side -> side.watch("messages", side.endpoint().receive(1).ignoreElements()));
    CompletableFuture<Integer> deepest = new CompletableFuture<>();
    chain(
        endpoint.send(1, new byte[8]).then(remote.put(0, new byte[8])),
        Scale.of(3000, 100),
        deepest);
    assertThat(Waits.result(deepest)).isLessThan(500);
  }

  private static void chain(Mono<Void> step, int left, CompletableFuture<Integer> stackDepth) {
    if (left == 0) {
      stackDepth.complete(Thread.currentThread().getStackTrace().length);
    } else {
      step.subscribe(
          null, stackDepth::completeExceptionally, () -> chain(step, left - 1, stackDepth));
    }
  }

  @OnEachTransport({Mode.CMA, Mode.CMA_DENIED, Mode.TCP, Mode.TLS})
  void everyIdlePolicyCarriesTraffic(Rig rig) {
    for (IdlePolicy policy : IdlePolicy.values()) {
      Endpoint endpoint = rig.connect(builder -> builder.idle(policy));
      assertThat(await(inOrder(endpoint.stream("numbers", Side.numbers(200, 100))).count()))
          .isEqualTo(200);
      endpoint.node().close();
      rig.tell(side -> side.node().close());
    }
  }
}
