package io.penstock.test.verbs.guest;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.assertSame;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.Node;
import io.penstock.PenstockException.Reason;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Two sibling processes without the capabilities that exempt root from Yama and from limits. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UnprivilegedCases {
  private static final int SIZE = 256 * Scale.KIB;
  private static Peer owner;
  private static Peer user;

  @BeforeAll
  static void start() {
    Guest.shell("echo 1 >/proc/sys/kernel/yama/ptrace_scope");
    List<String> launcher = List.of("setpriv", "--bounding-set=-sys_ptrace,-ipc_lock");
    owner = new Peer(launcher);
    user = new Peer(launcher);
  }

  @AfterEach
  void closeNodes() {
    owner.tell(side -> side.node().close());
    user.tell(side -> side.node().close());
  }

  @AfterAll
  static void stop() {
    owner.close();
    user.close();
    Guest.shell("echo 0 >/proc/sys/kernel/yama/ptrace_scope");
  }

  private static void limitLockedMemory(Peer peer, long bytes) {
    Guest.shell("prlimit --pid " + peer.pid() + " --memlock=" + bytes + ":");
  }

  /** Connects, checks a put and a get, and returns the transport and why it relays puts. */
  private static String putAndGet(Mode mode, Settings settings) {
    String address = owner.serve(mode, settings, Scale.anyPort());
    long key = owner.ask(side -> side.allocate(SIZE).key());
    return user.ask(
        side -> {
          side.start(mode, settings);
          Endpoint endpoint = side.connect(address);
          RemoteRegion remote = await(endpoint.attach(key));
          await(remote.put(0, side.regionOf(pattern(1, SIZE))));
          assertSame(await(remote.get(0, SIZE)), pattern(1, SIZE), "the region");
          return endpoint.transport()
              + endpoint.capabilities().relayReason(Kind.PUT).map(why -> ": " + why).orElse("");
        });
  }

  /** Comes first, because the opt-in lasts as long as the process. */
  @Test
  @Order(1)
  void underYamaCmaRelaysBetweenSiblingsAndNamesTheRemedy() {
    assertThat(putAndGet(Mode.CMA, Settings.DEFAULT))
        .startsWith("cma: ")
        .contains("Yama", "allowPtrace");
  }

  @Test
  void underYamaCmaIsDirectBetweenSiblingsThatOptIn() {
    assertThat(putAndGet(Mode.CMA, Node.Builder::allowPtrace)).isEqualTo("cma");
  }

  @Test
  void defaultSettingsWorkWithEightMibOfLockedMemoryAndALargerRegionNamesTheLimit() {
    limitLockedMemory(owner, 8 * Scale.MIB);
    limitLockedMemory(user, 8 * Scale.MIB);
    assertThat(putAndGet(Mode.VERBS, Settings.DEFAULT)).isEqualTo("verbs");

    long key = owner.ask(side -> side.allocate(64 * Scale.MIB).key());
    String error =
        user.ask(side -> assertFails(side.endpoint().attach(key), Reason.OUT_OF_RESOURCES));

    assertThat(error)
        .contains(
            "cannot register 64 MiB with rxe0: ibv_reg_mr failed with ENOMEM. The locked-memory"
                + " limit is 8 MiB; raise it with `ulimit -l`, or `--ulimit memlock=-1` under"
                + " Docker.");
    user.tell(side -> await(side.endpoint().request("echo", new byte[1])));
  }

  @Test
  void with64KibOfLockedMemoryTheErrorNamesTheLimitAndTcpTakesOver() {
    limitLockedMemory(owner, 8 * Scale.MIB);
    limitLockedMemory(user, 64 * Scale.KIB);
    assertThat(putAndGet(Mode.VERBS, builder -> builder.transports("verbs", "tcp")))
        .startsWith("tcp");

    String error =
        user.ask(
            side -> {
              Node node = side.start(Mode.VERBS, Settings.DEFAULT);
              String address = side.listen(Scale.anyPort());
              return assertFails(node.connect(address), Reason.TRANSPORT_UNAVAILABLE);
            });

    assertThat(error)
        .contains("cannot register", "with rxe0: ibv_reg_mr failed with ENOMEM")
        .contains("The locked-memory limit is 64 KiB; raise it with `ulimit -l`");
  }
}
