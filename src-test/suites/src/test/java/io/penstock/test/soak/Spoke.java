package io.penstock.test.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Library;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Settings;
import java.util.List;

/** One peer of the soak's hub, in a process that is replaced whenever it has been killed. */
final class Spoke {
  /**
   * What a spoke runs.
   *
   * @param library the {@link Library#name} that the class path must give
   */
  record Kind(Mode mode, String library, String classPath) {}

  private final Rig rig;
  private final Kind kind;
  private final int slot;
  private final String hubAddress;
  private Peer process;

  Spoke(Rig rig, Kind kind, int slot, String hubAddress) {
    this.rig = rig;
    this.kind = kind;
    this.slot = slot;
    this.hubAddress = hubAddress;
  }

  Peer process() {
    return process;
  }

  void start() {
    process = rig.spawn(List.of(), "-Xmx128m", "-cp", kind.classPath());
    assertThat(process.<String>ask(side -> Library.name())).isEqualTo(kind.library());
    Mode mode = kind.mode();
    process.tell(
        side -> {
          side.start(mode, Settings.DEFAULT);
          Workload.offerRegions(side, 1);
        });
    connect();
  }

  void connect() {
    Mode mode = kind.mode();
    String address = hubAddress;
    int own = slot;
    process.tell(
        side -> {
          Workload.start(side.connect(address), own);
          mode.verify(side.endpoint());
        });
  }

  @Override
  public String toString() {
    return kind.library() + " on " + kind.mode();
  }
}
