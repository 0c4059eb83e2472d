package io.penstock.samples.webflux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs a program that must succeed within two minutes. */
final class Command {
  private Command() {}

  static String run(String... command) throws IOException, InterruptedException {
    List<String> limited = new ArrayList<>(List.of("timeout", "120"));
    limited.addAll(List.of(command));
    Process process = new ProcessBuilder(limited).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as("%s:%n%s", limited, output).isZero();
    return output;
  }

  static String curl(String... args) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("curl", "-q", "-sS", "--noproxy", "*"));
    command.addAll(List.of(args));
    return run(command.toArray(String[]::new));
  }
}
