package io.penstock.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.IdlePolicy;
import io.penstock.Listener;
import io.penstock.Node;
import io.penstock.internal.budget.NodeMemory;
import io.penstock.internal.budget.Peers;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.testing.FailingHeap;
import io.penstock.internal.testing.FailingHeapLoader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/** Wherever the heap runs out while a connection is made, all waits end and the node can close. */
@Tag("slow")
class FailedConnectTest {
  private static final FailingHeapLoader LOADER = new FailingHeapLoader();

  @ParameterizedTest
  @CsvSource({
    "CONNECTS, 0",
    "CONNECTS, 1",
    "ACCEPTS, 0",
    "ACCEPTS, 1",
    "LISTENS, 1",
    "MEETS_SILENCE, 1",
    "HAS_NO_ADDRESS, 1"
  })
  void everyWaitEnds(String script, int waits) throws Exception {
    assertThat(LOADER.faultsOf(Sweep.class, script, waits)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"CONNECTS, 1", "ACCEPTS, 1", "LISTENS, 1"})
  void everyWaitEndsWithoutNativeCode(String script, int waits) throws Exception {
    assertThat(FailingHeapLoader.withoutNativeCode().faultsOf(Sweep.class, script, waits))
        .isEmpty();
  }

  /** What the node does whose heap runs out. */
  private enum Script {
    CONNECTS,
    ACCEPTS,
    LISTENS,
    /** It connects to a port that never answers. */
    MEETS_SILENCE,
    /** Its client's call waits for a connection in vain. */
    HAS_NO_ADDRESS
  }

  /** Fails each allocation of a script in turn, and returns the faults. */
  public static final class Sweep implements Callable<List<String>> {
    private static final String LOOPBACK = "127.0.0.1:0";
    private static final Duration DEADLINE = Duration.ofSeconds(20);

    private final Script script;
    private final int waits;

    public Sweep(String script, int waits) {
      this.script = Script.valueOf(script);
      this.waits = waits;
    }

    private static Node.Builder builder() {
      return Node.builder().transports("tcp").threads(1).idle(IdlePolicy.NEVER_SPIN);
    }

    @Override
    public List<String> call() throws IOException, InterruptedException {
      List<String> faults = new ArrayList<>();
      try (Node peer = builder().connectTimeout(DEADLINE.multipliedBy(2)).build();
          ServerSocket silent = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress())) {
        String address =
            script == Script.MEETS_SILENCE
                ? "127.0.0.1:" + silent.getLocalPort()
                : peer.listen(LOOPBACK).block(DEADLINE).address();
        for (int passing = 0; faults.isEmpty(); passing++) {
          List<String> left = new ArrayList<>();
          List<StackTraceElement> stack = run(passing, peer, address, left);
          if (!left.isEmpty()) {
            faults.add(left + " after" + FailingHeap.placeOf(stack));
          }
          if (stack.isEmpty()) {
            assertThat(passing).as("allocations").isGreaterThan(5);
            break;
          }
        }
      }
      return faults;
    }

    /** Notes what has not ended, and returns the stack of the allocation that failed, if any. */
    private List<StackTraceElement> run(int passing, Node peer, String address, List<String> left)
        throws IOException, InterruptedException {
      int sockets = sockets();
      NodeMemory memory = ((DefaultNode) peer).memory();
      int peers = Peers.of(memory);
      boolean timesOut = script == Script.MEETS_SILENCE || script == Script.HAS_NO_ADDRESS;
      DefaultNode node =
          (DefaultNode)
              builder()
                  .connectTimeout(timesOut ? Duration.ofMillis(20) : DEADLINE.multipliedBy(2))
                  .build();
      ProgressLoop loop = node.firstLoop();
      Thread thread =
          Mono.fromCallable(Thread::currentThread).subscribeOn(loop.scheduler()).block(DEADLINE);
      Mono<?> work =
          switch (script) {
            case CONNECTS, MEETS_SILENCE -> node.connect(address);
            case ACCEPTS -> arrival(peer, node.listen(LOOPBACK).block(DEADLINE));
            case LISTENS -> node.listen(LOOPBACK);
            case HAS_NO_ADDRESS -> node.client(Mono.never()).request("r", new byte[1]);
          };

      loop.enqueueAndWait(() -> FailingHeap.failAfter(passing, waits, loop::inLoop));
      expectEnd("the work", work, left);
      List<StackTraceElement> stack = new ArrayList<>();
      loop.enqueueAndWait(() -> stack.addAll(FailingHeap.stop()));

      expectEnd("the graceful close", node.closeGracefully(), left);
      node.close();
      thread.join(DEADLINE.toMillis());
      if (thread.isAlive()) {
        left.add("the progress thread");
      }
      // The peer's count too, and it closes them once it has seen this side's close.
      long end = System.nanoTime() + DEADLINE.toNanos();
      while (sockets() > sockets || Peers.of(memory) > peers) {
        if (end - System.nanoTime() < 0) {
          left.add(sockets() > sockets ? "a socket" : "a peer in the budget");
          break;
        }
      }
      return stack;
    }

    /** Ends when a listener emits a peer's endpoint, or the peer learns that it never will. */
    private static Mono<?> arrival(Node peer, Listener listener) {
      return peer.connect(listener.address())
          .flatMap(
              endpoint ->
                  Mono.create(
                      sink -> {
                        // No operator, since one that cancelled on the failing thread would swallow
                        // the error.
                        listener.accept().subscribe(sink::success, sink::error);
                        endpoint.onClose().subscribe(null, sink::error, sink::success);
                      }));
    }

    /** Returns how many sockets this process has open. */
    private static int sockets() throws IOException {
      int count = 0;
      try (DirectoryStream<Path> open = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
        for (Path descriptor : open) {
          try {
            count += Files.readSymbolicLink(descriptor).toString().startsWith("socket:") ? 1 : 0;
          } catch (NoSuchFileException closedMeanwhile) {
            // So it does not count.
          }
        }
      }
      return count;
    }

    private static void expectEnd(String what, Mono<?> work, List<String> left)
        throws InterruptedException {
      CountDownLatch ended = new CountDownLatch(1);
      work.subscribe(null, error -> ended.countDown(), ended::countDown);
      if (!ended.await(DEADLINE.toNanos(), TimeUnit.NANOSECONDS)) {
        left.add(what);
      }
    }
  }
}
