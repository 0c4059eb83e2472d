package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.numberOf;
import static io.penstock.test.harness.Payloads.numbered;
import static io.penstock.test.harness.Scale.MIB;
import static io.penstock.test.harness.Waits.await;
import static io.penstock.test.harness.Waits.hold;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.RegionOption;
import io.penstock.RemoteRegion;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Waits;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Peers in namespaces of their own. */
@Tag("once")
@Tag("slow")
class ContainerTest {
  @OnEachTransport(Mode.CMA)
  void containersOfOnePodUseRingsAndNeverAimAtAnUnprovedPid(Rig rig) {
    // Each is pid 1 to itself, so a put aimed at the pid that the other names would hit the sender.
    Peer first = rig.spawn(Namespaces.container());
    Peer second = rig.spawn(Namespaces.container());
    for (Peer each : List.of(first, second)) {
      each.tell(side -> assertThat(ProcessHandle.current().pid()).isEqualTo(1));
    }
    String address = first.serve(Mode.CMA, Settings.DEFAULT, Scale.anyPort());
    assertThat(Traffic.connect(second, Mode.CMA, Settings.DEFAULT, address)).isEqualTo("cma");
    assertThat(Traffic.relayReason(first)).contains("namespace");
    assertThat(Traffic.relayReason(second)).contains("namespace");
    Traffic.bothWays(first, second);
  }

  @OnEachTransport(Mode.CMA)
  void theHostReachesIntoAContainerThatCannotReachBack(Rig rig) {
    Peer contained = rig.useOwnPeer(Namespaces.container());
    String address = rig.serve(Settings.DEFAULT);
    rig.start(Settings.DEFAULT);
    Mode.CMA.verify(rig.local().connect(address));
    assertThat(Traffic.relayReason(contained)).contains("namespace");
    Traffic.bothWays(rig);
  }

  @OnEachTransport(Mode.CMA)
  void containersThatShareOnlyAFolderUseRingsAndSharedRegions(Rig rig, @TempDir Path folder) {
    Peer first = rig.spawn(Namespaces.container("--net"));
    Peer second = rig.spawn(Namespaces.container("--net"));
    String address = first.serve(Mode.CMA, Settings.DEFAULT, "unix:" + folder.resolve("pod.sock"));
    assertThat(Traffic.connect(second, Mode.CMA, Settings.DEFAULT, address)).isEqualTo("cma");
    Traffic.bothWays(first, second);

    long key = first.ask(side -> side.allocate(8, RegionOption.shared()).key());
    second.tell(side -> side.keep(RemoteRegion.class, await(side.endpoint().attach(key))));
    first.tell(side -> side.keep(Waits.Release.class, hold(side.endpoint())));
    second.tell(side -> await(side.kept(RemoteRegion.class).fetchAdd(0, 5)));
    first.tell(
        side -> {
          side.kept(Waits.Release.class).close();
          assertThat(side.region().getLong(0)).isEqualTo(5);
        });
  }

  @OnEachTransport(Mode.CMA)
  void devShmIsNotNeeded(Rig rig) {
    rig.useOwnPeer(Namespaces.withTmpfs(Path.of("/dev/shm"), "ro,size=4k"));
    // From inside a user namespace the peer's own puts are relayed, so only this end is verified.
    String address = rig.serve(Settings.DEFAULT);
    rig.start(Settings.DEFAULT);
    Mode.CMA.verify(rig.local().connect(address));
    Traffic.bothWays(rig);
    RemoteRegion shared =
        rig.attach(side -> side.regionOf(numbered(3, 4 * MIB), RegionOption.shared()));
    assertThat(numberOf(await(shared.get(0, 4 * MIB)))).isEqualTo(3);
  }
}
