package io.penstock.test.faults;

import static io.penstock.test.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.PenstockException.Reason;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Peer;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Mono;

/** The temporary folder does not let jffi load. */
class NoNativeCodeTest {
  @OnEachTransport(Mode.TCP)
  void tcpWorksAndTheReasonNamesTheFolderAndTheRemedy(Rig rig, @TempDir Path temporary) {
    String folder = temporary.toString();
    for (String option : List.of("noexec", "ro")) {
      // jffi falls back on the working folder, so that has to be the same one.
      Peer peer =
          rig.useOwnPeer(
              Namespaces.withTmpfs(temporary, option),
              "-Djava.io.tmpdir=" + folder,
              "-Duser.dir=" + folder);
      Settings any = builder -> builder.transports("cma", "verbs", "tcp");
      rig.connect(any);
      Traffic.bothWays(rig);
      assertThat(Traffic.connect(peer, Mode.TCP, any, rig.local().listen(Scale.anyPort())))
          .isEqualTo("tcp");

      String address = rig.address();
      peer.tell(
          side -> {
            assertThat(side.node().transports().get(0).problem().orElseThrow())
                .contains(folder, "jffi.extract.dir");
            Mono<Endpoint> pinned =
                Mono.defer(() -> side.start(Mode.CMA, Settings.DEFAULT).connect(address));
            assertThat(assertFails(pinned, Reason.TRANSPORT_UNAVAILABLE))
                .contains(folder, "jffi.extract.dir");
          });
    }
  }

  @OnEachTransport(Mode.TLS)
  void tlsWorksOnTheJdksSockets(Rig rig, @TempDir Path temporary) {
    Peer peer =
        rig.useOwnPeer(
            Namespaces.withTmpfs(temporary, "noexec"),
            "-Djava.io.tmpdir=" + temporary,
            "-Duser.dir=" + temporary);
    rig.connect();
    peer.tell(
        side ->
            assertThat(side.node().transports().get(0).details().get("sockets")).contains("JDK"));
    Traffic.bothWays(rig);
  }
}
