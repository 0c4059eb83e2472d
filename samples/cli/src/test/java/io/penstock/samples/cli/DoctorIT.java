package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.Listener;
import io.penstock.Node;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class DoctorIT extends ProcessTestBase {
  private static final String ALL_WELL =
      """
      : works
        messages  8 B ok, 4 KiB ok, 2 MiB ok
        put       8 B ok, 4 KiB ok, 2 MiB ok
        get       8 B ok, 4 KiB ok, 2 MiB ok
        atomics   relayed ok
      """;

  @Test
  void eachTransportIsCheckedOrExplained() throws Exception {
    Run server = penstock("perf", "listen", ANY_PORT, "--transport", "cma,tcp");
    assertThat(penstock("doctor", server.address()).exits(0).out())
        .contains("cma" + ALL_WELL, "verbs: not available: ", "tcp" + ALL_WELL);

    Run insisting = penstock("doctor", server.address(), "--transport", "verbs,tcp");
    insisting.fails("--transport names is not available");
    assertThat(insisting.out()).contains("tcp" + ALL_WELL).doesNotContain("cma" + ALL_WELL);
  }

  @Test
  void aDamagedEchoFailsWithItsPlace() throws Exception {
    try (Node peer = new PerfServer().addRoutes(Node.builder().transports("tcp")).build()) {
      Listener listener = peer.listen(ANY_PORT).block();
      listener
          .accept()
          .flatMap(
              client ->
                  client
                      .send(
                          PerfServer.ECHO_ID,
                          client.receive(PerfServer.ECHO_ID).map(DoctorIT::damageIfLong))
                      .onErrorComplete())
          .subscribe();
      Run doctor = penstock("doctor", listener.address(), "--transport", "tcp");
      doctor.fails("failed a check");
      assertThat(doctor.out())
          .contains(
              "tcp: FAILED",
              "messages  8 B ok, 4 KiB ok, 2 MiB FAILED",
              "get       8 B ok, 4 KiB ok, 2 MiB ok")
          .contains("cause: an echo of 2 MiB differs from what was sent, at byte 5000");
    }
  }

  private static byte[] damageIfLong(byte[] message) {
    if (message.length > 5000) {
      message[5000] ^= 1;
    }
    return message;
  }

  @Test
  void anotherKindOfPeerIsNamedAsSuch() throws Exception {
    try (Node peer = Node.create()) {
      Listener listener = peer.listen(ANY_PORT).block();
      listener.accept().subscribe();
      penstock("doctor", listener.address()).fails("the peer is not `penstock perf listen`");
    }
  }

  @Test
  void notesSayWhatSlowsATransportThatWorks() throws Exception {
    Run server = penstock("perf", "listen", ANY_PORT);
    write("never", "always madvise [never]".getBytes(StandardCharsets.US_ASCII));
    String script = "mount --bind never /sys/kernel/mm/transparent_hugepage/enabled && exec \"$@\"";

    // From a user namespace of its own, it may not reach the server's memory.
    Run doctor =
        within(
            List.of("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"),
            "doctor",
            server.address(),
            "--transport",
            "cma");

    assertThat(doctor.exits(0).out())
        .contains(
            "cma: works",
            "note: put and get are relayed: ",
            "note: transparent huge pages are off");
  }
}
