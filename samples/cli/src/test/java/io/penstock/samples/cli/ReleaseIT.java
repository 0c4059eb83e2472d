package io.penstock.samples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transfers between this command line and that of each release. */
@Tag("once")
class ReleaseIT extends ProcessTestBase {
  @ParameterizedTest
  @ValueSource(strings = {"cma", "tcp"})
  void aFileCrossesBothWays(String transport) throws Exception {
    // More than the slots hold, so that each is used again.
    Path in = write("in", noise(2 * Slots.COUNT * Slots.SLOT_BYTES + 1));

    for (Path release : releases()) {
      Path released = release.resolve("penstock.jar");
      assertThat(start(java(released, "--version")).exits(0).out())
          .isEqualTo("penstock " + release.getFileName() + "\n");
      cross(in, released, JAR, transport);
      cross(in, JAR, released, transport);
    }
  }

  /** Returns their folders. Without the git history the script says so, or fails under CI. */
  private List<Path> releases() throws Exception {
    Path script = Path.of("../../src-test/build-releases").toAbsolutePath();
    Run build = start(List.of(script.toString())).exits(0);
    System.err.print(build.err());
    assumeFalse(build.out().isEmpty(), build.err());
    return build.out().lines().map(Path::of).toList();
  }

  private void cross(Path in, Path from, Path to, String transport) throws Exception {
    Run receiver = start(java(to, "receive", "--transport", transport, ANY_PORT, "out"));
    Run sender =
        start(java(from, "send", "--transport", transport, receiver.address(), in.toString()));

    assertThat(sender.exits(0).err()).contains("over " + transport, "matches");
    assertThat(receiver.exits(0).err()).contains("over " + transport, "matches");
    Path out = folder.resolve("out");
    assertThat(Files.mismatch(in, out)).isEqualTo(-1);
    Files.delete(out);
  }
}
