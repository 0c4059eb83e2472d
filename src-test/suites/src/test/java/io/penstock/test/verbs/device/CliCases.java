package io.penstock.test.verbs.device;

import static io.penstock.test.harness.Payloads.pattern;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Scale;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The {@code penstock} command on a verbs device. */
class CliCases {
  @TempDir Path folder;

  private Cli start(String... arguments) throws IOException {
    List<String> all = new ArrayList<>(List.of(arguments));
    String timeout = Long.toString(Scale.TIMEOUT.toSeconds());
    Collections.addAll(all, "--transport", "verbs", "--idle", "never-spin", "--timeout", timeout);
    return new Cli(folder, all.toArray(String[]::new));
  }

  @Test
  void sendAndReceiveMoveTwentyMegabytesIntact() throws IOException {
    Path original = Files.write(folder.resolve("original"), pattern(20, 20_000_000));
    Path copy = folder.resolve("copy");

    try (Cli receiver = start("receive", Scale.anyPort(), copy.toString())) {
      String address = receiver.awaitStatus("listening on ").split("[ ,;]", -1)[0];
      try (Cli sender = start("send", address, original.toString())) {
        assertThat(sender.finish() + sender.err()).contains("verbs");
      }
      receiver.finish();
    }

    assertThat(Files.mismatch(original, copy)).isEqualTo(-1);
  }

  @Test
  void theDoctorFindsAllWellAndUsesTheCardsAtomics() throws IOException {
    try (Cli server = start("perf", "listen", Scale.anyPort());
        Cli doctor = start("doctor", server.awaitStatus("listening on "))) {
      assertThat(doctor.finish())
          .contains("verbs: works", "get       8 B ok, 4 KiB ok, 2 MiB ok", "on the card ok")
          .containsPattern("port \\d+: ACTIVE, \\w+, MTU \\d+");
    }
  }

  @Test
  void infoListsTheDeviceWithItsPortStateAndLimits() throws IOException {
    try (Cli info = new Cli(folder, "info")) {
      assertThat(info.finish())
          .contains("verbs: usable", "locked-memory limit")
          .containsPattern("\\w+ port \\d+ +ACTIVE, \\w+, MTU \\d+")
          .containsPattern("\\w+ limits +\\d+ queue pairs, \\d+ requests a queue");
    }
  }

  @Test
  void multicastCarriesLinesOfText() throws IOException {
    String group = MulticastCases.GROUP;
    String lines = "first\n\ngr\u00fc\u00dfe, %s \\n\r\nno line feed";

    try (Cli receiver =
        start("multicast", "receive", group, "--bind", Scale.HOST, "--count", "4")) {
      receiver.awaitStatus("joined ");
      try (Cli sender = start("multicast", "send", group, "--bind", Scale.HOST)) {
        sender.input(lines);
        sender.finish();
        assertThat(sender.err()).contains("sent 4 lines");
      }

      assertThat(receiver.finish()).isEqualTo(lines + "\n");
    }
  }
}
