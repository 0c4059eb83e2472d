package io.penstock.test.verbs.guest;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Commands;
import java.nio.file.Path;
import java.util.List;

/** Changes to the system, which are fit only for the throw-away guest. */
final class Guest {
  private Guest() {}

  static void require() {
    assertThat(Path.of("/run/rdma-guest/job")).as("these tests run in the guest only").exists();
  }

  static String shell(String script) {
    require();
    return Commands.run(List.of("sh", "-ec", script));
  }
}
