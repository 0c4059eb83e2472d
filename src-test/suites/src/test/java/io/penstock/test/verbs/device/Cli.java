package io.penstock.test.verbs.device;

import static io.penstock.test.harness.Payloads.text;
import static io.penstock.test.harness.Payloads.utf8;
import static io.penstock.test.harness.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.test.harness.Waits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/** One process of the packaged {@code penstock} command, with its output in files. */
final class Cli implements AutoCloseable {
  private final Process process;
  private final Path out;
  private final Path err;

  Cli(Path folder, String... arguments) throws IOException {
    Path jar = Path.of(System.getProperty("penstock.test.cli"));
    assertThat(jar).as("build it with `mvn -pl samples/cli -am package`").exists();
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Collections.addAll(command, "--enable-native-access=ALL-UNNAMED", "-jar", jar.toString());
    Collections.addAll(command, arguments);
    out = Files.createTempFile(folder, "out", ".txt");
    err = Files.createTempFile(folder, "err", ".txt");
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().put("PENSTOCK_SECRET", "the tests' secret");
    // The suite's class data archive is for another class path.
    String options = Objects.toString(System.getenv("PENSTOCK_TEST_CLI_OPTIONS"), "");
    builder.environment().put("JAVA_TOOL_OPTIONS", options);
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  String out() {
    return read(out);
  }

  String err() {
    return read(err);
  }

  /** Waits for a line of status, and returns what follows the given words in it. */
  String awaitStatus(String words) {
    until(words, () -> (err().contains(words) && err().endsWith("\n")) || !process.isAlive());
    assertThat(err()).contains(words);
    return err().substring(err().indexOf(words) + words.length()).lines().findFirst().orElse("");
  }

  /** Writes all of standard input. */
  void input(String lines) throws IOException {
    process.getOutputStream().write(utf8(lines));
    process.getOutputStream().close();
  }

  /** Waits for a successful end, and returns standard output. */
  String finish() {
    assertThat(Waits.result(process.onExit()).exitValue()).as(err()).isZero();
    return out();
  }

  private static String read(Path file) {
    try {
      return text(Files.readAllBytes(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    Waits.result(process.destroyForcibly().onExit());
  }
}
