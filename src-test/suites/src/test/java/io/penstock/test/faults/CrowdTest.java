package io.penstock.test.faults;

import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Endpoint;
import io.penstock.test.harness.Mode;
import io.penstock.test.harness.OnEachTransport;
import io.penstock.test.harness.Rig;
import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Settings;
import io.penstock.test.harness.Side;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Many clients at once, as after a listener's restart. */
@Tag("once")
@Tag("slow")
class CrowdTest {
  /** Has every client make a call, and keeps all connected until the last has. */
  private static void connectAtOnce(Side side, String address, int clients) {
    Mono<Endpoint> client =
        side.node().connect(address).delayUntil(endpoint -> endpoint.request("echo", new byte[1]));
    List<Endpoint> connected =
        Flux.range(0, clients)
            .flatMap(i -> client, clients)
            .collectList()
            .block(Scale.TIMEOUT.multipliedBy(3));
    assertThat(connected).hasSize(clients);
    connected.forEach(Endpoint::close);
  }

  @OnEachTransport({Mode.CMA, Mode.TCP, Mode.TLS})
  void twoThousandAllConnect(Rig rig) {
    Settings patient = builder -> builder.connectTimeout(Scale.TIMEOUT.multipliedBy(3));
    String address = rig.serve(patient);
    rig.start(patient);
    connectAtOnce(rig.local(), address, rig.mode() == Mode.TLS ? Scale.repeats(300, 2000) : 2000);
  }

  @OnEachTransport(Mode.TCP)
  void clientsWaitWhenTheKernelsQueueOfAUnixListenerIsFull(Rig rig, @TempDir Path folder) {
    String address = "unix:" + folder.resolve("node.sock");
    rig.useOwnPeer(Namespaces.unshare("--net"))
        .tell(side -> Files.writeString(Path.of("/proc/sys/net/core/somaxconn"), "8"));
    rig.peer().serve(Mode.TCP, builder -> builder.maxHandshakes(2), address);
    rig.start(Settings.DEFAULT);
    connectAtOnce(rig.local(), address, 100);
  }

  @OnEachTransport({Mode.TCP, Mode.TLS})
  void aFloodOfSilentConnectionsKeepsNobodyOut(Rig rig) throws IOException {
    // At a second for each four, the client's turn would come long after its deadline.
    String address =
        rig.serve(builder -> builder.maxHandshakes(4).connectTimeout(Duration.ofHours(1)));
    List<Socket> silent = new ArrayList<>();
    try {
      while (silent.size() < 200) {
        silent.add(Sockets.connect(address));
      }
      rig.start(Settings.DEFAULT);
      rig.local().connect(address);
      rig.roundTrip();
    } finally {
      for (Socket socket : silent) {
        socket.close();
      }
    }
  }

  @OnEachTransport(Mode.TCP)
  void aSilentPeerIsDroppedBeforeAnOlderOneThatHasSpoken(Rig rig) throws IOException {
    String address =
        rig.serve(builder -> builder.maxHandshakes(2).connectTimeout(Duration.ofHours(1)));
    try (Socket slow = begun(address);
        Socket silent = Sockets.connect(address)) {
      rig.start(Settings.DEFAULT);
      rig.local().connect(address);
      assertThat(text(Sockets.readToEnd(silent))).contains("for being silent", "maxHandshakes");
      slow.getOutputStream().write(utf8("?"));
      assertThat(text(Sockets.readToEnd(slow))).contains("another protocol");
    }
  }

  @OnEachTransport(Mode.TCP)
  void onePeerThatHasSpokenIsDroppedAfterHalfItsTime(Rig rig) throws IOException {
    String address =
        rig.serve(builder -> builder.maxHandshakes(1).connectTimeout(Duration.ofSeconds(4)));
    try (Socket slow = begun(address);
        Socket next = begun(address)) {
      assertThat(text(Sockets.readToEnd(slow))).contains("for being slow");
      assertThat(next.getInputStream().readNBytes(8)).isEqualTo(utf8("PENSTOCK"));
    }
  }

  private static Socket begun(String address) throws IOException {
    Socket socket = Sockets.connect(address);
    socket.getOutputStream().write(utf8("PEN"));
    return socket;
  }
}
