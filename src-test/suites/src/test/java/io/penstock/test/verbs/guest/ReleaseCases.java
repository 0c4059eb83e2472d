package io.penstock.test.verbs.guest;

import static io.penstock.test.harness.Failures.assertFails;
import static io.penstock.test.harness.Payloads.assertSame;
import static io.penstock.test.harness.Payloads.inOrder;
import static io.penstock.test.harness.Payloads.pattern;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.verbs.guest.Cable.LEFT;
import static io.penstock.test.verbs.guest.Cable.RIGHT;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.Kind;
import io.penstock.PenstockException.Reason;
import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Library;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import io.penstock.test.verbs.Card;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A peer that runs release 0.1.0, in both roles. */
@EnabledIfSystemProperty(
    named = ReleaseCases.CLASS_PATH,
    matches = ".+",
    disabledReason = "release 0.1.0 could not be built")
public class ReleaseCases {
  /** The system property that holds the tests' class path with the release's library. */
  public static final String CLASS_PATH = "penstock.test.releaseClassPath";

  private static Peer old;

  @RegisterExtension static final Cable CABLE = new Cable();

  @BeforeAll
  static void start() {
    old = new Peer(List.of(), "-cp", System.getProperty(CLASS_PATH));
    assertThat(old.<String>ask(side -> Library.name())).isEqualTo("0.1.0");
  }

  @AfterAll
  static void stop() {
    old.close();
  }

  private static Settings at(String end) {
    return builder -> builder.transports("verbs", "tcp").rdmaDevice(end);
  }

  /** Runs each kind of work against a region of zeros. */
  private static void exercise(Endpoint endpoint, long key) {
    assertThat(endpoint.transport()).isEqualTo("verbs");
    for (int size : List.of(1, 5000, 300_000)) {
      assertSame(await(endpoint.request("echo", pattern(2, size))), pattern(2, size), "the echo");
    }
    assertThat(await(inOrder(endpoint.stream("numbers", Side.numbers(100, 3000))).count()))
        .isEqualTo(100);
    RemoteRegion remote = await(endpoint.attach(key));
    await(remote.put(8, pattern(3, 20_000)));
    assertSame(await(remote.get(8, 20_000)), pattern(3, 20_000), "the region");
    assertThat(await(remote.fetchAdd(0, 5).then(remote.compareAndSwap(0, 5, 6)))).isEqualTo(5);
    await(endpoint.closeGracefully());
  }

  @OnEachTransport(Mode.VERBS)
  void asListenerItSkipsTheProbeWhichStillFindsItsSmallerMtu(Rig rig) {
    String address = old.serve(Mode.VERBS, at(RIGHT), RIGHT + ":0");
    long key = old.ask(side -> side.allocate(30_000, RegionOption.deviceAtomics()).key());
    rig.start(at(LEFT));
    exercise(rig.local().connect(address), key);

    CABLE.setRightMtu(1500);
    assertThat(rig.local().connect(address).capabilities().relayReason(Kind.PUT).orElseThrow())
        .contains("RDMA MTU, 4096 bytes");
  }

  @OnEachTransport(Mode.VERBS)
  void asConnectorItIsRefusedWhatItCouldNotUse(Rig rig) {
    rig.start(builder -> at(RIGHT).applyTo(builder.rdmaTrafficClass(104)));
    String address = rig.local().listen(RIGHT + ":0");
    // Large enough to be pinned in the background.
    long key = rig.local().allocate(9 * Scale.MIB).key();
    old.tell(
        side -> {
          side.start(Mode.VERBS, at(LEFT));
          exercise(side.connect(address), key);
          side.connect(address);
        });

    long unpinnable = rig.local().allocate(8).key();
    try (Card card = new Card()) {
      card.on("ibv_reg_mr", (arguments, real) -> Card.fail(0L, Card.EFAULT));
      old.tell(side -> assertFails(side.endpoint().attach(unpinnable), Reason.UNSUPPORTED));
    }

    CABLE.setRightMtu(1500);
    assertThat(
            old.<String>ask(
                side -> side.connect(address).capabilities().relayReason(Kind.PUT).orElseThrow()))
        .contains("4096 at the connecting side and 1024 at the listener");
  }
}
