package io.penstock.test.soak;

import io.penstock.test.harness.Mode;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import java.util.List;

/** One peer of the soak's hub, in a process that is replaced whenever it has been killed. */
final class Spoke {
  private final Rig rig;
  private final Mode mode;
  private final boolean guarded;
  private final int slot;
  private final String hubAddress;
  private Peer process;

  /** One that is {@code guarded} has the hub's secret, and runs on Netty's loops. */
  Spoke(Rig rig, Mode mode, boolean guarded, int slot, Peer hub) {
    this.rig = rig;
    this.mode = mode;
    this.guarded = guarded;
    this.slot = slot;
    hubAddress = hub.ask(side -> side.kept(Hub.class).addressFor(mode, guarded));
  }

  Peer process() {
    return process;
  }

  void start() {
    process =
        rig.spawn(List.of(), "-Xmx128m", SoakTest.OPTIMIZED, Hub.hosting(guarded ? mode : null));
    Mode expected = mode;
    boolean withSecret = guarded;
    process.tell(
        side -> {
          side.start(expected, builder -> Workload.serve(builder, withSecret));
          Workload.offerRegions(side, 1);
        });
    connect();
  }

  void connect() {
    Mode expected = mode;
    String address = hubAddress;
    int own = slot;
    process.tell(
        side -> {
          Workload.start(side.connect(address), own);
          expected.verify(side.endpoint());
        });
  }

  @Override
  public String toString() {
    return mode + (guarded ? " hosted, with a secret" : "");
  }
}
