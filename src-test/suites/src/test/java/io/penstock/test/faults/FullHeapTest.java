package io.penstock.test.faults;

import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.penstock.Endpoint;
import io.penstock.PenstockException;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Probe;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Side;
import io.penstock.test.harness.Waits;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The application fills the heap of a process whose node is at work. */
@Tag("slow")
class FullHeapTest {
  /** What is first used while a program builds or connects something, and not by its traffic. */
  private static final Pattern SETTING_UP =
      Pattern.compile("\\.(net|tcp|tls|handshake|client|metrics|micrometer)\\.|MemoryFile");

  /** Keeps the heap full to its last bytes for a second. */
  private static void fillHeap() {
    Object[] hoard = null;
    try {
      for (long end = Long.MAX_VALUE; System.nanoTime() < end; ) {
        for (int length = 1 << 16; length >= 1; ) {
          try {
            Object[] link = new Object[length];
            link[0] = hoard;
            hoard = link;
          } catch (OutOfMemoryError full) {
            length /= 16;
          }
        }
        end = Math.min(end, System.nanoTime() + 1_000_000_000);
      }
    } finally {
      Reference.reachabilityFence(hoard);
    }
  }

  /** Keeps calls of mixed sizes going on an endpoint until one fails or the flag is set. */
  private static Flux<byte[]> load(Endpoint endpoint, AtomicBoolean stop) {
    return Flux.just(8, 8, 2000, 70_000)
        .flatMap(
            length ->
                Flux.concat(
                        endpoint.request("echo", new byte[length]),
                        endpoint.stream("numbers", Side.numbers(5, length)),
                        endpoint.channel("mirror", Flux.range(0, 5).map(n -> new byte[length])))
                    .repeat(() -> !stop.get())
                    .ignoreElements());
  }

  /** A class whose initializer meets a full heap is lost for as long as the JVM runs. */
  @OnEachTransport({Mode.CMA, Mode.TCP})
  void anOpenEndpointHasNoClassLeftToInitialize(Rig rig, @TempDir Path folder) throws IOException {
    Path log = folder.resolve("classes.log");
    rig.useOwnPeer(List.of(), "-Xlog:class+init=info:file=" + log);
    rig.connect();
    String initialized = Files.readString(log);

    List<String> withInitializer =
        new ClassFileImporter()
            .importUrl(Endpoint.class.getProtectionDomain().getCodeSource().getLocation()).stream()
                .filter(type -> type.getStaticInitializer().isPresent())
                .map(JavaClass::getName)
                .filter(name -> !SETTING_UP.matcher(name).find())
                .toList();
    assertThat(withInitializer)
        .hasSizeGreaterThan(50)
        .filteredOn(name -> !initialized.contains("Initializing '" + name.replace('.', '/') + "'"))
        .as("classes that EagerClasses lacks")
        .isEmpty();
  }

  @OnEachTransport({Mode.CMA, Mode.TCP})
  void theNodeGoesOnAndNoCallerHangs(Rig rig) {
    // The two collectors run out at different places.
    rig.useOwnPeer(
        List.of(),
        "-Xmx48m",
        // As by default. The verifier loads the type of each catch, which a full heap could not.
        "-XX:+BytecodeVerificationRemote",
        // G1's limit fails one more allocation once the heap is free, perhaps the test's own.
        "-XX:-UseGCOverheadLimit",
        "-XX:-UseSerialGC",
        rig.mode() == Mode.CMA ? "-XX:+UseG1GC" : "-XX:+UseSerialGC");
    rig.connect();

    for (int round = 0; round < Scale.repeats(2, 20); round++) {
      Endpoint endpoint = rig.local().connect(rig.address());
      AtomicBoolean stop = new AtomicBoolean();
      Probe<byte[]> calls = Probe.on(load(endpoint, stop));
      await(endpoint.request("echo", new byte[1]));

      rig.tell(
          side -> {
            Endpoint far = side.node().endpoints().get(side.node().endpoints().size() - 1);
            AtomicBoolean over = new AtomicBoolean();
            // Its own callers are as plain as can be, since an operator that meets the error is
            // beyond the library's help.
            List<Repeater> callers =
                Stream.generate(() -> new Repeater(far, over)).limit(4).toList();
            callers.forEach(Repeater::onComplete);
            Mono<byte[]> request = far.request("echo", new byte[100]);
            CompletableFuture<Boolean> running = new CompletableFuture<>();
            Future<?> blocked = Waits.inNewThread(() -> blockUntil(over, request, running));
            Waits.result(running);
            fillHeap();
            over.set(true);
            Waits.result(blocked);
            until("its own calls to end", () -> callers.stream().allMatch(caller -> caller.ended));
          });
      stop.set(true);

      try {
        calls.awaitEnd();
      } catch (AssertionError hangs) {
        String far =
            rig.ask(
                side -> side.node().endpoints().stream().map(Endpoint::lanes).toList().toString());
        throw new AssertionError(
            "lanes here: %s; there: %s; its log:%n%s"
                .formatted(endpoint.lanes(), far, rig.peer().log()),
            hangs);
      }
      endpoint.close();
    }

    assertThat(await(rig.local().connect(rig.address()).request("echo", new byte[1]))).hasSize(1);
    rig.tell(side -> await(side.node().closeGracefully()));
  }

  /**
   * Blocks on one request after another, whatever becomes of each, and returns how many it made.
   */
  private static int blockUntil(
      AtomicBoolean over, Mono<byte[]> request, CompletableFuture<Boolean> running) {
    running.complete(true);
    int made = 0;
    for (; !over.get(); made++) {
      try {
        request.block();
      } catch (PenstockException | OutOfMemoryError failed) {
        // Its caller knows, which is all that is promised.
      }
    }
    return made;
  }

  /** Makes one request after another, until one fails or the flag is set. */
  private static final class Repeater implements CoreSubscriber<byte[]> {
    private final Mono<byte[]> request;
    private final AtomicBoolean over;
    volatile boolean ended;

    Repeater(Endpoint endpoint, AtomicBoolean over) {
      request = endpoint.request("echo", new byte[100]);
      this.over = over;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      subscription.request(1);
    }

    @Override
    public void onNext(byte[] reply) {}

    @Override
    public void onError(Throwable error) {
      ended = true;
    }

    @Override
    public void onComplete() {
      try {
        if (!over.get()) {
          request.subscribe(this);
          return;
        }
      } catch (OutOfMemoryError refused) {
        // The call was never made, and its caller knows.
      }
      ended = true;
    }
  }
}
