package io.penstock.test.harness;

import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.hold;
import static io.penstock.test.harness.Waits.onLoop;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Node;
import io.penstock.Region;
import io.penstock.RemoteRegion;
import io.penstock.Stats;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** One test's two processes: this JVM and a peer. Closing it checks both for leaks. */
public final class Rig implements AutoCloseable {
  private static final Set<Mode> WARMED_UP = EnumSet.noneOf(Mode.class);
  private static Peer sharedPeer;

  private final Mode mode;
  private final Side local = new Side();
  private final List<Peer> ownPeers = new ArrayList<>();
  private Peer peer;
  private String address;

  private Rig(Mode mode) {
    this.mode = mode;
    peer = sharedPeer;
    peer.reset();
  }

  /** Opens a rig with the peer that all tests share. */
  public static synchronized Rig open(Mode mode) {
    if (sharedPeer == null || !sharedPeer.isAlive()) {
      sharedPeer = new Peer(List.of());
      WARMED_UP.clear();
    }
    if (!WARMED_UP.contains(mode)) {
      // The JDK and librdmacm keep some descriptors for good from their first use on.
      Rig first = new Rig(mode);
      try {
        // Under Yama, a child reaches this process only once it has opted in.
        first.connect(Node.Builder::allowPtrace, Settings.DEFAULT);
        first.roundTrip();
        first.finish(false);
      } finally {
        first.abandon();
      }
      WARMED_UP.add(mode);
    }
    return new Rig(mode);
  }

  public Mode mode() {
    return mode;
  }

  public Side local() {
    return local;
  }

  public Peer peer() {
    return peer;
  }

  /** Returns the address on which the peer listens. */
  public String address() {
    return address;
  }

  /** Starts a further JVM, which ends with the test. */
  public Peer spawn(List<String> launcher, String... jvmOptions) {
    Peer spawned = new Peer(launcher, jvmOptions);
    ownPeers.add(spawned);
    return spawned;
  }

  /** Starts a JVM that takes the shared peer's place in this test, and so may be killed. */
  public Peer useOwnPeer(List<String> launcher, String... jvmOptions) {
    peer = spawn(launcher, jvmOptions);
    return peer;
  }

  public Peer useOwnPeer() {
    return useOwnPeer(List.of());
  }

  /** Has the peer start a node and listen, and returns the address. */
  public String serve(Settings settings) {
    address = peer.serve(mode, settings, Scale.anyPort());
    return address;
  }

  /** Starts a node in this JVM. */
  public Node start(Settings settings) {
    return local.start(mode, settings);
  }

  public Endpoint connect() {
    return connect(Settings.DEFAULT);
  }

  public Endpoint connect(Settings both) {
    return connect(both, both);
  }

  /** Starts a node on each side, connects to the peer's, and checks the mode at both ends. */
  public Endpoint connect(Settings here, Settings there) {
    serve(there);
    start(here);
    Endpoint endpoint = connectAgain();
    Mode expected = mode;
    expected.verify(endpoint);
    tell(side -> expected.verify(side.endpoint()));
    return endpoint;
  }

  /**
   * Connects this side's latest node to the peer, and returns once that is the latest endpoint of
   * both. The peer may answer on it before its {@code accept()} has emitted it.
   */
  public Endpoint connectAgain() {
    int before = ask(side -> side.endpoints().size());
    Endpoint endpoint = local.connect(address);
    tell(side -> Waits.until("the peer to accept", () -> side.endpoints().size() > before));
    return endpoint;
  }

  /** Attaches to a region that the peer makes. */
  public RemoteRegion attach(Peer.Call<Region> region) {
    long key = ask(side -> region.call(side).key());
    return await(local.endpoint().attach(key));
  }

  /** Attaches to a new region of zeros in the peer. */
  public RemoteRegion attach(long size) {
    return attach(side -> side.allocate(size));
  }

  public <T> T ask(Peer.Call<T> call) {
    return peer.ask(call);
  }

  public void tell(Peer.Task task) {
    peer.tell(task);
  }

  /** Keeps the peer's progress thread busy until the result is closed. */
  public Waits.Release holdPeer() {
    tell(side -> side.keep(Waits.Release.class, hold(side.endpoint())));
    return () -> tell(side -> side.kept(Waits.Release.class).close());
  }

  /** Makes one request of the peer, which shows that the endpoint works. */
  public void roundTrip() {
    assertThat(await(local.endpoint().request("echo", utf8("ping")))).isEqualTo(utf8("ping"));
  }

  /** Gives both sides the turns in which they would do what a test expects them not to. */
  public void settle() {
    for (int turn = 0; turn < 4; turn++) {
      roundTrip();
    }
  }

  /** Returns a counter once it has stopped moving although both sides are running. */
  public long settled(LongSupplier counter) {
    AtomicLong last = new AtomicLong(counter.getAsLong());
    until(
        "the counter to stop",
        () -> {
          settle();
          long now = counter.getAsLong();
          return last.getAndSet(now) == now;
        });
    return last.get();
  }

  /** Returns this side's counters, exactly. */
  public Stats stats() {
    return onLoop(local.endpoint(), local.endpoint()::stats);
  }

  @Override
  public void close() {
    try {
      finish(true);
    } finally {
      abandon();
    }
  }

  private void finish(boolean checkDescriptors) {
    List<Peer> peers =
        Stream.concat(Stream.of(sharedPeer), ownPeers.stream()).filter(Peer::isAlive).toList();
    local.assertIdle();
    peers.forEach(each -> each.tell(Side::assertIdle));
    local.closeEndpoints();
    peers.forEach(each -> each.tell(Side::closeEndpoints));
    for (Peer each : peers) {
      boolean warm = checkDescriptors && !ownPeers.contains(each);
      each.tell(side -> side.closeAndAssertNoLeaks(warm));
    }
    ownPeers.forEach(Peer::kill);
    local.closeAndAssertNoLeaks(checkDescriptors);
    assertThat(sharedPeer.isAlive()).as("the peer lives; its log:%n%s", sharedPeer.log()).isTrue();
  }

  /** Closes all without a check, as after a failed test. */
  void abandon() {
    ownPeers.forEach(Peer::close);
    local.closeNodes();
  }
}
